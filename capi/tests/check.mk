# The checks of the C library, included by the Makefile. docs/c-library.md says what each needs.

# What the C tests run under a second time. Empty for nothing.
VALGRIND ?= valgrind -q --error-exitcode=1 --leak-check=full
PG_CONFIG ?= pg_config

CHECK := $(B)/pglzx-check
UNDER_VALGRIND := codec bounds page columnar delta causes guarded threads
C_TESTS := $(UNDER_VALGRIND) resources
SCRIPTS := symbols abi engine module size cet installed crate vendor
CHECKS := $(C_TESTS) $(SCRIPTS) header large

.PHONY: check check-all $(CHECKS:%=check-%)

check: $(C_TESTS:%=check-%) check-symbols check-abi check-header
check-all: check check-engine check-module check-size check-cet check-installed check-crate check-vendor

# A test links the shared library, unless it needs the drop-in or to see the library's mallocs.
TEST_LIBS = -L$(B) -lpglzx -Wl,-rpath,'$$ORIGIN/..'
$(CHECK)/threads: TEST_LIBS = $(B)/libpglzx_compat.a
$(CHECK)/resources: TEST_LIBS = $(B)/libpglzx.a -Wl,--wrap=malloc,--wrap=free
$(CHECK)/large: TEST_LIBS += "$$($(PG_CONFIG) --pkglibdir)/libpgcommon.a"

$(addprefix $(CHECK)/,$(C_TESTS) large): $(CHECK)/%: capi/tests/%.c capi/tests/lib/support.[ch] $(LIBRARIES)
	@mkdir -p $(@D)
	$(CC) -std=c99 -D_DEFAULT_SOURCE $(WARNINGS) -Werror -Iinclude $(CFLAGS) -pthread -o $@ \
	  $< capi/tests/lib/support.c $(TEST_LIBS)

$(addprefix check-,$(C_TESTS) large): check-%: $(CHECK)/%
	$<
	$(if $(and $(VALGRIND),$(filter $*,$(UNDER_VALGRIND))),$(VALGRIND) $<)
	@echo "ok: $*"

$(SCRIPTS:%=check-%): check-%: all
	CC='$(CC)' CXX='$(CXX)' CARGO='$(CARGO)' PG_CONFIG='$(PG_CONFIG)' capi/tests/$*.sh $(B)
	@echo "ok: $*"

check-header:
	@mkdir -p $(CHECK) && rm -f $(CHECK)/pglzx.h
	$(call generate_header,$(CHECK)/pglzx.h)
	@diff -u include/pglzx.h $(CHECK)/pglzx.h || { echo "the header has drifted: run make header"; exit 1; }
	$(CC) -std=c99 $(WARNINGS) -Werror -fsyntax-only -x c include/pglzx.h
	$(CXX) -std=c++11 $(WARNINGS) -Werror -fsyntax-only -x c++ include/pglzx.h
	@echo "ok: header"
