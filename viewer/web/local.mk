# The page's script and style sheet. esbuild joins each into one file, which a release tarball carries.

PAGE_MODULES = viewer/web/main.js
PAGE_MODULES += viewer/web/model/baseline.js viewer/web/model/curves.js viewer/web/model/data.js
PAGE_MODULES += viewer/web/model/flame.js viewer/web/model/history.js viewer/web/model/holders.js
PAGE_MODULES += viewer/web/model/processes.js viewer/web/model/rss.js viewer/web/model/sampling.js
PAGE_MODULES += viewer/web/model/selection.js viewer/web/model/squares.js viewer/web/model/state.js
PAGE_MODULES += viewer/web/model/types.js viewer/web/model/units.js
PAGE_MODULES += viewer/web/views/callers.js viewer/web/views/chart.js viewer/web/views/dialog.js
PAGE_MODULES += viewer/web/views/dom.js viewer/web/views/figures.js viewer/web/views/findings.js
PAGE_MODULES += viewer/web/views/flame_boxes.js viewer/web/views/flame_graph.js viewer/web/views/footer.js
PAGE_MODULES += viewer/web/views/header.js viewer/web/views/holder_graph.js viewer/web/views/legend.js
PAGE_MODULES += viewer/web/views/line_detail.js viewer/web/views/line_holders.js
PAGE_MODULES += viewer/web/views/line_table.js viewer/web/views/notices.js viewer/web/views/page_maps.js
PAGE_MODULES += viewer/web/views/process_table.js viewer/web/views/source_listing.js
PAGE_MODULES += viewer/web/views/table.js viewer/web/views/tag_table.js viewer/web/views/thread_picker.js
PAGE_MODULES += viewer/web/views/timeline.js viewer/web/views/workspace.js
PAGE_STYLES =
PAGE_STYLES += viewer/web/styles/colours.css viewer/web/styles/flame.css viewer/web/styles/layout.css
PAGE_STYLES += viewer/web/styles/overview.css viewer/web/styles/page.css viewer/web/styles/tables.css
PAGE_STYLES += viewer/web/styles/workspace.css
PAGE_BUNDLES = viewer/html/bundle.js viewer/html/bundle.css

EXTRA_DIST += $(PAGE_MODULES) $(PAGE_STYLES) $(PAGE_BUNDLES)
MAINTAINERCLEANFILES = $(PAGE_BUNDLES)

BUNDLE = $(ESBUILD) --bundle --log-level=warning --outfile=$@

viewer/html/bundle.js: $(PAGE_MODULES)
	$(AM_V_GEN)$(BUNDLE) --minify-whitespace --target=es2021 $(srcdir)/viewer/web/main.js

viewer/html/bundle.css: $(PAGE_STYLES)
	$(AM_V_GEN)$(BUNDLE) --minify-whitespace $(srcdir)/viewer/web/styles/page.css

viewer/html/assets.$(OBJEXT): $(PAGE_BUNDLES)
