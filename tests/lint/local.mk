# `make -j lint` runs the linters side by side.

EXTRA_DIST += .clang-format .clang-tidy tests/lint/layers

LINT_FOLDERS = analyzer cli examples preload tests viewer
LINT_FIND = cd $(srcdir) && find $(LINT_FOLDERS) -type f
TIDY_FLAGS = $(DEFS) -I. -isystem $(abs_builddir) -D_GNU_SOURCE= $(COMMAND_CPPFLAGS) $(BASE_CFLAGS) \
	$$(echo $(ANALYZER_CFLAGS) $(CMOCKA_CFLAGS) | sed 's/\(^\| \)-I/ -isystem /g')

.PHONY: lint lint-format lint-tidy lint-shell lint-layers
lint: lint-format lint-tidy lint-shell lint-layers

lint-format:
	$(AM_V_GEN)$(LINT_FIND) \( -name '*.[ch]' -o -name '*.cpp' \) -exec clang-format --dry-run --Werror {} +

lint-tidy: $(EXPORT_GENERATED)
	$(AM_V_GEN)$(LINT_FIND) -name '*.c' | xargs -P "$$(nproc)" -I FILE \
		clang-tidy --quiet FILE -- -fno-caret-diagnostics $(TIDY_FLAGS)

lint-shell:
	$(AM_V_GEN)$(LINT_FIND) \( -name '*.bats' -o -name '*.bash' -o -name '*.sh' \) \
		-exec shellcheck quickstart .ci/run tests/lint/layers tests/bench/compare {} +

lint-layers:
	$(AM_V_GEN)cd $(srcdir) && tests/lint/layers
