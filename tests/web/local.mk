# Tests that run in Node, most of them with a browser. `npm ci` in this folder installs what they import.
#
#   WEB_TESTS += tests/web/name.test.js    a node:test file; browser.js and recording.js have what it needs

WEB_TESTS = tests/web/model.test.js tests/web/page.test.js
WEB_TESTS += tests/web/export.test.js tests/web/firefox.test.js tests/web/server.test.js
TESTS += $(WEB_TESTS)
EXTRA_DIST += $(WEB_TESTS) tests/web/browser.js tests/web/figures.js tests/web/recording.js
EXTRA_DIST += tests/web/holder_steps.js tests/web/server_steps.js tests/web/visits.js
EXTRA_DIST += tests/web/.npmrc tests/web/package.json tests/web/package-lock.json tests/web/screenshot.js
EXTRA_DIST += tests/web/eslint.config.js tests/web/.prettierrc viewer/web/package.json viewer/web/tsconfig.json

TEST_EXTENSIONS += .js
JS_LOG_DRIVER = $(TAP_DRIVER)
JS_LOG_COMPILER = $(NODE) --test-reporter=tap

NODE_TOOLS = cd $(srcdir) && PATH="tests/web/node_modules/.bin:$$PATH" && \
	{ test -d tests/web/node_modules || { echo "Run 'npm ci' in tests/web first." >&2; exit 1; }; } &&

.PHONY: lint-eslint lint-prettier lint-types
lint: lint-eslint lint-prettier lint-types

WEB_LINT_PATHS = viewer/web tests/web

lint-eslint:
	$(AM_V_GEN)$(NODE_TOOLS) eslint --config tests/web/eslint.config.js --max-warnings 0 $(WEB_LINT_PATHS) viewer/export

lint-prettier:
	$(AM_V_GEN)$(NODE_TOOLS) prettier --config tests/web/.prettierrc --check --log-level warn $(WEB_LINT_PATHS)

lint-types:
	$(AM_V_GEN)$(NODE_TOOLS) tsc --project viewer/web && \
		tsc --checkJs --allowJs --strict --noEmit --skipLibCheck --target es2022 viewer/export/flame_graph.js

.PHONY: screenshot
screenshot: all
	HEAPPROF_BUILD_DIR='$(abs_top_builddir)' $(NODE) $(srcdir)/tests/web/screenshot.js
