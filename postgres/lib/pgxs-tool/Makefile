# Links as other people's tools do: with PostgreSQL's two archives, and none of the server's libraries.
PROGRAM = tool
OBJS = tool.o
PG_CPPFLAGS = -DFRONTEND
PG_CFLAGS = -Wall -Wextra -Werror

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# The archives come last in pg_filedump, and before all of the usual flags in pg_probackup.
ARCHIVES = -L$(libdir) -L$(pkglibdir) -lpgcommon -lpgport
LIBS = $(ARCHIVES)
ifdef ARCHIVES_FIRST
PG_LIBS_INTERNAL = $(ARCHIVES)
endif
