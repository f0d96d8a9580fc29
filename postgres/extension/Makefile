# Builds the extension with PGXS. docs/extension.md lists the targets and variables.

checkout := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)

PG_CONFIG ?= pg_config
PGLZX_ARCHIVE ?= $(checkout)/build/libpglzx.a

EXTENSION = pglzx
DATA = pglzx--1.0.sql
MODULE_big = pglzx
OBJS = estimate.o method.o pieces.o recompress.o
REGRESS = setup recompress types large keys estimate privileges lz4 resources accuracy manual
REGRESS_OPTS = --encoding=UTF8 --no-locale

PG_CPPFLAGS = -I$(checkout)/include
# The library's symbols stay private, so a server that has its own pglzx keeps the two apart.
SHLIB_LINK = $(PGLZX_ARCHIVE) -Wl,--exclude-libs,ALL

# JIT has nothing to inline here, and bitcode would need the very clang that built the server.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): method.h
$(shlib): $(PGLZX_ARCHIVE)

$(checkout)/build/libpglzx.a: FORCE
	$(MAKE) -C $(checkout) BUILDDIR=build build/libpglzx.a

.PHONY: FORCE
