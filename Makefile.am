AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(DEPS_CFLAGS)
LANGUAGE_FLAGS = -std=c11 -pthread -ffp-contract=fast -fno-math-errno -fopenmp-simd
WARNING_FLAGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wcast-qual -Wwrite-strings -Wvla -Wundef -Wfloat-conversion \
	-Wno-format-truncation -Wno-missing-field-initializers -Wno-pass-failed \
	-Wno-unknown-warning-option $(WERROR)
AM_CFLAGS = $(LANGUAGE_FLAGS)

bin_PROGRAMS = opo
opo_SOURCES =
opo_CFLAGS = $(libopo_a_CFLAGS)
opo_LDADD = libopo.a $(DEPS_LIBS)

noinst_LIBRARIES = libopo.a
libopo_a_SOURCES =
libopo_a_CFLAGS = $(LANGUAGE_FLAGS) $(WARNING_FLAGS)

EXTRA_DIST = bootstrap README.md NEWS.md
CLEANFILES =

dist_man_MANS = \
	man/opo-benchmarks.7 \
	man/opo-dashboard.1 \
	man/opo-data.1 \
	man/opo-debug.1 \
	man/opo-formats.5 \
	man/opo-imop.1 \
	man/opo-iop.1 \
	man/opo-lesson.1 \
	man/opo-methods.7 \
	man/opo-route.1 \
	man/opo-settings.7 \
	man/opo-study.1 \
	man/opo-table.1 \
	man/opo-train.1 \
	man/opo-trips.1 \
	man/opo.1

include src/base/module.am
include src/io/module.am
include src/solve/module.am
include src/acquire/module.am
include src/predict/module.am
include src/decide/module.am
include src/data/module.am
include src/train/module.am
include src/inverse/module.am
include src/study/module.am
include src/debug/module.am
include src/session/module.am
include src/ui/module.am
include src/cli/module.am
include assets/module.am
include tests/module.am

print-compile-flags:
	@echo -DPACKAGE_STRING=__FILE__ $(AM_CPPFLAGS) -I$(abs_srcdir)/include $(LANGUAGE_FLAGS)

.PHONY: print-compile-flags
