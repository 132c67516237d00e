# `make -j lint` runs the linters side by side.

EXTRA_DIST += .clang-format .clang-tidy tests/lint/layers

LINT_FOLDERS = analyzer cli companion examples preload tests viewer
LINT_FIND = cd $(srcdir) && find $(LINT_FOLDERS) -name node_modules -prune -o -type f
TIDY_FLAGS = $(DEFS) -I. -Ipreload/api -isystem $(abs_builddir) -D_GNU_SOURCE= $(COMMAND_CPPFLAGS) \
	$(filter-out -Werror,$(BASE_CFLAGS)) \
	$$(echo $(ANALYZER_CFLAGS) $(CMOCKA_CFLAGS) | sed 's/\(^\| \)-I/ -isystem /g')

.PHONY: lint lint-format lint-tidy lint-shell lint-layers lint-crate
lint: lint-format lint-tidy lint-shell lint-layers lint-crate

lint-format:
	$(AM_V_GEN)$(LINT_FIND) \( -name '*.[ch]' -o -name '*.cpp' \) -exec clang-format --dry-run --Werror {} +

lint-tidy: $(EXPORT_GENERATED)
	$(AM_V_GEN)$(LINT_FIND) -name '*.c' -print | xargs -P "$$(nproc)" -I FILE \
		clang-tidy --quiet FILE -- -fno-caret-diagnostics $(TIDY_FLAGS)

# A script is known by its name's ending or by its first line.
lint-shell:
	$(AM_V_GEN)$(LINT_FIND) -exec $(AWK) '{ if (FILENAME ~ /\.(bats|bash|sh)$$/ || /^#!.*[ \/](ba)?sh$$/) print FILENAME; \
		nextfile }' {} + | xargs shellcheck quickstart .ci/run

lint-layers: all
	$(AM_V_GEN)cd $(srcdir) && tests/lint/layers '$(abs_builddir)'

# On a copy, because Cargo writes its lock file beside the manifest.
lint-crate:
	$(AM_V_GEN)rm -rf lint-crate && mkdir lint-crate && \
		cp -r $(addprefix $(srcdir)/preload/api/,Cargo.toml src tests) lint-crate && chmod -R u+w lint-crate && \
		cd lint-crate && unset MAKEFLAGS CARGO_TARGET_DIR && cargo fmt --check && \
		cargo clippy --quiet --offline --all-targets -- -D warnings && cd .. && rm -r lint-crate
