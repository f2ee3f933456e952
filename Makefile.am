AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(builddir) $(DEPS_CFLAGS)
LANGUAGE_FLAGS = -std=c11 -pthread -ffp-contract=fast -fno-math-errno -fopenmp-simd
WARNING_FLAGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-truncation -Wno-unknown-warning-option -Wcast-qual -Wwrite-strings -Wvla -Wundef \
	-Wfloat-conversion -Wno-missing-field-initializers $(WERROR)
AM_CFLAGS = $(LANGUAGE_FLAGS)

bin_PROGRAMS = opo
noinst_LIBRARIES = libopo.a
libopo_a_CFLAGS = $(LANGUAGE_FLAGS) $(WARNING_FLAGS)
libopo_a_SOURCES =
nodist_libopo_a_SOURCES = assets.c
opo_CFLAGS = $(libopo_a_CFLAGS)
opo_SOURCES =
opo_LDADD = libopo.a $(DEPS_LIBS)

LDADD = libopo.a $(DEPS_LIBS) $(CMOCKA_LIBS)
check_PROGRAMS =
SCRIPT_TESTS =
THREAD_TESTS =
EXTRA_PROGRAMS =
TESTS = $(check_PROGRAMS) $(SCRIPT_TESTS)
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export OPENBLAS_NUM_THREADS=1 OPO='$(abs_builddir)/opo' OPO_SOURCE='$(abs_srcdir)';

EMBEDDED_ASSETS =
COMMANDS =
VIEWS =
dist_man_MANS =
EXTRA_DIST = bootstrap README.md NEWS.md assets/embed.sh $(EMBEDDED_ASSETS) $(SCRIPT_TESTS)
BUILT_SOURCES = registry.h
CLEANFILES = assets.c registry.h $(EXTRA_PROGRAMS)

assets.c: assets/embed.sh $(EMBEDDED_ASSETS) Makefile
	$(AM_V_GEN)(cd $(srcdir) && sh assets/embed.sh $(EMBEDDED_ASSETS)) >$@.new && mv $@.new $@

registry.h: Makefile
	$(AM_V_GEN){ printf '#define EACH_COMMAND(X)'; for c in $(COMMANDS); do printf ' X(%s)' $$c; done; \
	  printf '\n#define EACH_VIEW(X)'; for v in $(VIEWS); do printf ' X(%s)' $$v; done; echo; } >$@

include src/core.am
include src/data.am
include src/routes.am
include src/nn.am
include src/iop.am
include src/imop.am
include src/study.am
include src/debug.am
include src/ui.am
include src/trips.am
include src/lessons.am

check-threads:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(THREAD_TESTS)' \
	    check_PROGRAMS='$(filter $(THREAD_TESTS) tests/screen/%,$(check_PROGRAMS))'

print-compile-flags:
	@echo -DPACKAGE_STRING=__FILE__ -DPACKAGE_VERSION=__FILE__ -D_GNU_SOURCE -I$(abs_srcdir)/include -I$(abs_builddir) $(DEPS_CFLAGS) $(LANGUAGE_FLAGS)

.PHONY: check-threads print-compile-flags
