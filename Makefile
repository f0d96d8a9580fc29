# Builds, checks and installs the C library. docs/linking.md lists the targets and variables.

PREFIX ?= /usr/local
LIBDIR ?= lib
INCLUDEDIR ?= include
BUILDDIR ?= build

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
OBJCOPY ?= objcopy
OBJDUMP ?= objdump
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

# A linker takes an archive's members whole, so each part of the library is a member. A part holds
# all that its exports reach: one that is filed in the wrong part costs space, and nothing else.
# $(call exports_with,WORDS) gives the exports that have one of the words in their name.
exports_with = $(foreach name,$(EXPORTS),$(if $(filter $1,$(subst _, ,$(name))),$(name)))
PARTS := delta encode decode common
delta_EXPORTS := $(call exports_with,delta diff patch)
NOT_PGLZ := $(delta_EXPORTS) $(call exports_with,columnar)
encode_EXPORTS := $(filter-out $(NOT_PGLZ),$(call exports_with,compress encode))
decode_EXPORTS := $(filter-out $(NOT_PGLZ),$(call exports_with,decompress decode stream restore))
common_EXPORTS := $(filter-out $(NOT_PGLZ) $(encode_EXPORTS) $(decode_EXPORTS),$(EXPORTS))
# The exports that are data. The rest are functions.
DATA := pglzx_strategy_default pglzx_strategy_always

# A program keeps its mark for IBT and shadow stacks only if each of its objects has it. Stable
# rustc has no flag for that, so LLVM is asked directly: for endbr64, and for no jump tables, whose
# targets would lack it. A shadow stack only needs each return to match its call, as in all Rust.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
CET_RUSTFLAGS := -Cllvm-args=-x86-indirect-branch-tracking -Cllvm-args=-min-jump-table-entries=1000000
CET_CFLAGS := -fcf-protection
cet_mark = -Wl,-z,shstk $$(OBJDUMP='$(OBJDUMP)' capi/check-ibt.sh $1 >&2 && echo -Wl,-z,ibt)
endif

B := $(BUILDDIR)
PART_MEMBERS := $(PARTS:%=$(B)/pglzx-%.o)
COLUMNAR_MEMBERS := $(B)/pglzx-columnar-encode.o $(B)/pglzx-columnar-decode.o
MEMBERS := $(COLUMNAR_MEMBERS) $(PART_MEMBERS)
LIBRARIES := $(B)/libpglzx.so $(B)/libpglzx.a $(B)/libpglzx_compat.a

.PHONY: all install uninstall header clean
.DELETE_ON_ERROR:

all: $(LIBRARIES)

$(B)/cargo.a: $(RUST_SOURCES) Makefile
	@mkdir -p $(@D)
	$(CARGO) rustc $(CARGOFLAGS) -p pglzx-capi --profile capi --crate-type staticlib \
	  --target-dir $(CARGO_TARGET_DIR) $(CARGO_BUILD_TARGET:%=--target %) -- $(CET_RUSTFLAGS)
	cp $(CARGO_TARGET_DIR)/$(CARGO_BUILD_TARGET:%=%/)capi/libpglzx_capi.a $@

# $(call extract,EXPORTS,INPUTS) keeps what the exports reach, and makes every other symbol local.
define extract
$(CC) -r -nostdlib -Wl,--gc-sections $(1:%=-Wl,-u,%) -o $@ $2
$(OBJCOPY) $(1:%=--keep-global-symbol=%) -R .llvmbc -R .llvmcmd $@
endef

# Cargo's archive is never shipped: it has weak copies of fmod, cbrt and more, which would replace
# libm's in the host.
$(B)/unmarked.o: $(B)/cargo.a capi/pglzx.map
	$(call extract,$(EXPORTS),$<)

$(B)/pglzx.o: $(B)/unmarked.o capi/check-ibt.sh
	$(CC) -r -nostdlib $(call cet_mark,$<) -o $@ $<

# The archives' functions are protected: still exported, but a module's calls stay in the module,
# even if its host exports the same names. Data is not, since a program could then not link to it
# in a shared library. A symbol takes the strictest visibility that any object gives it.
$(B)/protected.o: capi/pglzx.map Makefile
	@mkdir -p $(@D)
	printf '__asm__(".protected %s");\n' $(filter-out $(DATA),$(EXPORTS)) | \
	  $(CC) $(CET_CFLAGS) -c -o $@ -x c -

$(PART_MEMBERS): $(B)/pglzx-%.o: $(B)/pglzx.o $(B)/protected.o
	$(call extract,$($*_EXPORTS),$^)
$(B)/pglzx-decode.o: $(B)/note.o

# These call the parts `encode` and `decode`, as capi/forward.c explains. A linker would take a part
# for a name that nothing uses, so such names are stripped.
$(COLUMNAR_MEMBERS): $(B)/pglzx-columnar-%.o: $(B)/forward.o $(B)/pglzx.o $(B)/protected.o
	$(call extract,pglzx_columnar_$*,-z muldefs $^)
	$(OBJCOPY) $(foreach name,pglzx_encode pglzx_decode,\
	  --redefine-sym=outer_$(name)=$(name) --strip-unneeded-symbol=$(name)) $@

$(B)/compat.o $(B)/forward.o $(B)/note.o: $(B)/%.o: capi/%.c include/pglzx.h Makefile
	@mkdir -p $(@D)
	$(CC) -std=c99 $(WARNINGS) -Iinclude $(CET_CFLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC \
	  -ffunction-sections -c -o $@ $<

$(B)/libpglzx.a: $(MEMBERS)
$(B)/libpglzx_compat.a: $(B)/compat.o $(MEMBERS)
$(B)/libpglzx.a $(B)/libpglzx_compat.a:
	rm -f $@
	$(AR) rcsD $@ $^

# It has no constructors, and so needs no start files, which lack the mark for IBT on some systems.
$(B)/$(SHARED): $(B)/pglzx.o capi/pglzx.map
	$(CC) -shared -nostartfiles $(LDFLAGS) -Wl,-soname,$(SONAME) -Wl,--version-script,capi/pglzx.map \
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
	rm -f $(LIBRARIES) $(MEMBERS) $(B)/note.o \
	  $(addprefix $(B)/,$(SHARED) $(SONAME) cargo.a unmarked.o pglzx.o protected.o compat.o forward.o)
	rm -rf $(CHECK) $(B)/cbench

include capi/tests/check.mk
