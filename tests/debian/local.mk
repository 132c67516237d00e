# `make check-debian SUITE=trixie` runs `./quickstart check` in another release of Debian. It needs root, debootstrap
# and a git checkout. Each suite is installed once, under CHROOTS, and stays there.

CHROOTS = chroots

EXTRA_DIST += tests/debian/check tests/debian/enter

.PHONY: check-debian
check-debian:
	@$(srcdir)/tests/debian/check '$(SUITE)' '$(CHROOTS)/$(SUITE)'
