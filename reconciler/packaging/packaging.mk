# make install, make uninstall and make deb.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

PACKAGING := reconciler/packaging
SERVICE := $(PACKAGING)/paddock.service.in
DEB_PACKAGES := $(call column,2,$(LIBRARY_PACKAGES)) debhelper gcc libc6-dev pkgconf
DEB_TREE := $(BUILD)/deb/paddock
DEB = $(BUILD)/deb/paddock_$(VERSION)_$(shell dpkg --print-architecture 2>/dev/null).deb

# The program looks for its helpers and units in ../libexec/paddock, so PREFIX alone places both.
INSTALLED_BUNDLE := $(PREFIX)/libexec/paddock
INSTALLED_SHARE := $(PREFIX)/share/paddock
INSTALLED_MANUAL := $(PREFIX)/share/doc/paddock
INSTALLED_MAN := $(PREFIX)/share/man/man1/paddock.1
INSTALLED_BASH := $(PREFIX)/share/bash-completion/completions/paddock

# Copies files and folders into a folder, with modes that owe nothing to anyone's umask.
install_tree = find $(1) -type f ! -name '*.pyc' | while read -r file; do \
	mode=644; [ ! -x "$$file" ] || mode=755; \
	install -D -m $$mode "$$file" "$(DESTDIR)$(2)/$${file\#$(3)}" || exit; done
# Makes a file of what a command prints.
install_output = install -D -m 644 /dev/null "$(DESTDIR)$(2)" && $(1) >"$(DESTDIR)$(2)"

.PHONY: install uninstall deb deb-from-build lint-deb

# What an earlier version installed goes first, since every helper and unit that is there is used.
install: all
	@$(RM) -r "$(DESTDIR)$(INSTALLED_BUNDLE)"
	@$(call install_tree,$(LIBEXEC_PROGRAMS) $(HELPER_PROGRAMS) $(STOP_STACK) $(BUILD)/libexec/units,$(INSTALLED_BUNDLE),$(BUILD)/libexec/)
	@$(call install_tree,schema hooks examples,$(INSTALLED_SHARE))
	@$(call install_tree,README.md docs,$(INSTALLED_MANUAL))
	@for linked in schema hooks examples; do \
		ln -sfn ../../paddock/$$linked "$(DESTDIR)$(INSTALLED_MANUAL)/$$linked" || exit; done
	@install -D -m 755 $(BUILD)/paddock "$(DESTDIR)$(PREFIX)/bin/paddock"
	@$(call install_output,$(BUILD)/paddock describe man,$(INSTALLED_MAN))
	@$(call install_output,$(BUILD)/paddock describe bash,$(INSTALLED_BASH))
	@$(call install_output,$(BUILD)/paddock describe zsh,$(ZSHDIR)/_paddock)
	@$(call install_output,sed 's|@BINDIR@|$(PREFIX)/bin|' $(SERVICE),$(UNITDIR)/paddock.service)
	@echo "installed $(DESTDIR)$(PREFIX)/bin/paddock and $(DESTDIR)$(UNITDIR)/paddock.service"

uninstall:
	$(RM) -r $(foreach path,$(PREFIX)/bin/paddock $(INSTALLED_BUNDLE) $(INSTALLED_SHARE) \
		$(INSTALLED_MANUAL) $(INSTALLED_MAN) $(INSTALLED_BASH) $(ZSHDIR)/_paddock \
		$(UNITDIR)/paddock.service,"$(DESTDIR)$(path)")

deb:
	@tests/install-packages.sh $(DEB_PACKAGES)
	@$(MAKE) $(THEN) deb-from-build
	@echo "made $(DEB)"

# debhelper wants debian/ at the top of a tree, so it gets one that holds what `install` made.
deb-from-build:
	$(RM) -r $(BUILD)/deb && mkdir -p $(DEB_TREE)
	$(MAKE) install DESTDIR=$(DEB_TREE)/staged PREFIX=/usr UNITDIR=/lib/systemd/system \
		ZSHDIR=/usr/share/zsh/vendor-completions
	cp -R $(PACKAGING)/debian $(DEB_TREE)
	cp LICENSE $(DEB_TREE)/debian/copyright
	printf 'paddock (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' $(VERSION) \
		'Built from the source tree.' "$$(sed -n 's/^Maintainer: //p' $(PACKAGING)/debian/control)" \
		"$$(date -R)" >$(DEB_TREE)/debian/changelog
	cd $(DEB_TREE) && MAKEFLAGS= DEB_BUILD_OPTIONS=noautodbgsym \
		dpkg-buildpackage --build=binary --no-sign --no-check-builddeps >../log 2>&1 || \
		{ cat ../log; exit 1; }

lint-deb: deb
	@tests/install-packages.sh lintian
	lintian --fail-on error,warning $(DEB)
