# Builds, checks and installs the C library. docs/linking.md lists the targets and variables.

PREFIX ?= /usr/local
LIBDIR ?= lib
INCLUDEDIR ?= include
BUILDDIR ?= build

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
OBJCOPY ?= objcopy
INSTALL ?= install
CFLAGS ?= -O2

# A relative LIBDIR or INCLUDEDIR is under PREFIX.
prefix := $(abspath $(PREFIX))
under_prefix = $(abspath $(if $(filter /%,$1),$1,$(prefix)/$1))
libdir := $(call under_prefix,$(LIBDIR))
includedir := $(call under_prefix,$(INCLUDEDIR))

$(foreach name,PREFIX LIBDIR INCLUDEDIR BUILDDIR CARGO_TARGET_DIR,\
  $(if $(word 2,$($(name))),$(error $(name) holds a space, which make cannot handle)))

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SONAME := libpglzx.so.0
SHARED := libpglzx.so.$(VERSION)
EXPORTS := $(shell sed -n 's/^ *\(pglzx_[a-z0-9_]*\);/\1/p' capi/pglzx.map)
RUST_SOURCES := $(shell find src capi/src -name '*.rs') build.rs Cargo.toml Cargo.lock capi/Cargo.toml
WARNINGS := -Wall -Wextra -Wpedantic

B := $(BUILDDIR)
LIBRARIES := $(B)/libpglzx.so $(B)/libpglzx.a $(B)/libpglzx_compat.a

.PHONY: all install uninstall header clean
.DELETE_ON_ERROR:

all: $(LIBRARIES)

$(B)/cargo.a: $(RUST_SOURCES)
	@mkdir -p $(@D)
	$(CARGO) rustc $(CARGOFLAGS) -p pglzx-capi --profile capi --crate-type staticlib \
	  --target-dir $(CARGO_TARGET_DIR) $(CARGO_BUILD_TARGET:%=--target %)
	cp $(CARGO_TARGET_DIR)/$(CARGO_BUILD_TARGET:%=%/)capi/libpglzx_capi.a $@

# Cargo's archive is never shipped: it has weak copies of fmod, cbrt and more, which would replace
# libm's in the host. This keeps what the exports reach, and makes every other symbol local.
$(B)/pglzx.o: $(B)/cargo.a capi/pglzx.map Makefile
	$(CC) -r -nostdlib -Wl,--gc-sections $(EXPORTS:%=-Wl,-u,%) -o $@ $<
	$(OBJCOPY) $(EXPORTS:%=--keep-global-symbol=%) -R .llvmbc -R .llvmcmd $@

$(B)/compat.o: capi/compat.c include/pglzx.h
	@mkdir -p $(@D)
	$(CC) -std=c99 $(WARNINGS) -Iinclude $(CPPFLAGS) $(CFLAGS) -fPIC -c -o $@ $<

$(B)/libpglzx.a: $(B)/pglzx.o
$(B)/libpglzx_compat.a: $(B)/compat.o $(B)/pglzx.o
$(B)/libpglzx.a $(B)/libpglzx_compat.a:
	rm -f $@
	$(AR) rcsD $@ $^

$(B)/$(SHARED): $(B)/pglzx.o capi/pglzx.map
	$(CC) -shared $(LDFLAGS) -Wl,-soname,$(SONAME) -Wl,--version-script,capi/pglzx.map \
	  -Wl,--no-undefined-version,-z,defs,-z,relro,-z,now,-z,noexecstack -o $@ $<

$(B)/libpglzx.so: $(B)/$(SHARED)
	ln -sf $(SHARED) $(B)/$(SONAME)
	ln -sf $(SONAME) $@

# $(call configure,NAME,FOLDER) installs capi/NAME.in, filled in, as LIBDIR/FOLDER/NAME.
configure = sed -e 's|@PREFIX@|$(prefix)|' -e 's|@VERSION@|$(VERSION)|' \
  -e 's|@LIBDIR@|$(libdir)|' -e 's|@PC_LIBDIR@|$(libdir:$(prefix)/%=$${prefix}/%)|' \
  -e 's|@INCLUDEDIR@|$(includedir)|' -e 's|@PC_INCLUDEDIR@|$(includedir:$(prefix)/%=$${prefix}/%)|' \
  -e 's|@SHARED@|$(SHARED)|' -e 's|@SONAME@|$(SONAME)|' capi/$1.in >"$(DESTDIR)$(libdir)/$2/$1" \
  && chmod 644 "$(DESTDIR)$(libdir)/$2/$1"

# After `make`, this runs no cargo and writes nothing in the checkout.
install: all
	umask 022 && mkdir -p "$(DESTDIR)$(includedir)" "$(DESTDIR)$(libdir)/pkgconfig" \
	  "$(DESTDIR)$(libdir)/cmake/pglzx"
	$(INSTALL) -m 644 include/pglzx.h "$(DESTDIR)$(includedir)"
	$(INSTALL) -m 644 $(B)/libpglzx.a $(B)/libpglzx_compat.a "$(DESTDIR)$(libdir)"
	$(INSTALL) -m 755 $(B)/$(SHARED) "$(DESTDIR)$(libdir)"
	ln -sf $(SHARED) "$(DESTDIR)$(libdir)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(libdir)/libpglzx.so"
	@$(call configure,pglzx.pc,pkgconfig)
	@$(call configure,pglzx-config.cmake,cmake/pglzx)
	@$(call configure,pglzx-config-version.cmake,cmake/pglzx)

uninstall:
	rm -f "$(DESTDIR)$(includedir)/pglzx.h" $(foreach file,$(SHARED) $(SONAME) libpglzx.so \
	  libpglzx.a libpglzx_compat.a pkgconfig/pglzx.pc,"$(DESTDIR)$(libdir)/$(file)")
	rm -rf "$(DESTDIR)$(libdir)/cmake/pglzx"

# $(call generate_header,FILE)
generate_header = PGLZX_HEADER="$(abspath $1)" $(CARGO) check $(CARGOFLAGS) -p pglzx --features header \
  --target-dir $(CARGO_TARGET_DIR)

header:
	$(call generate_header,include/pglzx.h)

# BUILDDIR may be a folder that holds other things, so only what this file makes is removed.
clean:
	rm -f $(LIBRARIES) $(addprefix $(B)/,$(SHARED) $(SONAME) cargo.a pglzx.o compat.o)
	rm -rf $(CHECK) $(B)/cbench

include capi/tests/check.mk
