# Tests that run in Node, most of them with a browser. `npm ci` installs what they import.
#
#   WEB_TESTS += tests/web/name.test.js    a node:test file; browser.js and recording.js have what it needs

WEB_TESTS = tests/web/model.test.js tests/web/page.test.js
WEB_TESTS += tests/web/export.test.js
TESTS += $(WEB_TESTS)
EXTRA_DIST += $(WEB_TESTS) tests/web/browser.js tests/web/figures.js tests/web/recording.js
EXTRA_DIST += .npmrc package.json package-lock.json eslint.config.js tsconfig.json .prettierrc

TEST_EXTENSIONS += .js
JS_LOG_DRIVER = $(TAP_DRIVER)
JS_LOG_COMPILER = $(NODE) --test-reporter=tap

NODE_TOOLS = cd $(srcdir) && PATH="node_modules/.bin:$$PATH" && \
	{ test -d node_modules || { echo "Run 'npm ci' in the source folder first." >&2; exit 1; }; } &&

.PHONY: lint-eslint lint-prettier lint-types
lint: lint-eslint lint-prettier lint-types

WEB_LINT_PATHS = eslint.config.js docs/images viewer/web tests/web

lint-eslint:
	$(AM_V_GEN)$(NODE_TOOLS) eslint --max-warnings 0 $(WEB_LINT_PATHS)

lint-prettier:
	$(AM_V_GEN)$(NODE_TOOLS) prettier --check --log-level warn $(WEB_LINT_PATHS)

lint-types:
	$(AM_V_GEN)$(NODE_TOOLS) tsc

.PHONY: screenshot
screenshot: all
	HEAPPROF_BUILD_DIR='$(abs_top_builddir)' $(NODE) $(srcdir)/docs/images/screenshot.js
