# make test-vm: the package on a Debian guest, where systemd is PID 1. DEBIAN=12 or DEBIAN=13
# chooses the release, which is otherwise this machine's.

DEBIAN ?= $(shell . /etc/os-release && echo "$$VERSION_ID")
VM_SUITE_12 := bookworm
VM_SUITE_13 := trixie
VM_SUITE = $(or $(VM_SUITE_$(DEBIAN)), \
	$(error there is no guest for the release '$(DEBIAN)'; give DEBIAN=12 or DEBIAN=13))
VM := $(BUILD)/vm/$(DEBIAN)
VM_DEB = $(VM)/build/deb/$(notdir $(DEB))
VM_PACKAGES := debootstrap e2fsprogs python3-pytest python3-yaml qemu-system-x86

# Namespaces of its own, so that nothing that a script mounts or starts can stay behind.
VM_APART := unshare --mount --pid --fork --kill-child --mount-proc
# Runs a command in those namespaces, and shows the end of its log if it fails.
vm_logged = $(VM_APART) $(2) >$(VM)/$(1).log 2>&1 || { tail -n 30 $(VM)/$(1).log; exit 1; }

.PHONY: test-vm vm-disk

$(VM)/bootstrapped: tests/vm/bootstrap.sh
	@mkdir -p $(@D)
	@echo "making a Debian $(DEBIAN) server in $(VM)/root; its log is $(VM)/bootstrap.log"
	@$(call vm_logged,bootstrap,$< $(VM_SUITE) $(abspath $(VM)))
	@touch $@

vm-disk: root
	@tests/install-packages.sh $(VM_PACKAGES)
	@$(MAKE) $(THEN) $(VM)/bootstrapped
	@echo "building the package for Debian $(DEBIAN) ($(VM_SUITE)); its log is $(VM)/package.log"
	@$(call vm_logged,package,tests/vm/build-package.sh $(VM))
	@$(call vm_logged,disk,tests/vm/make-disk.sh $(VM)/root $(VM_DEB) $(VM)/disk.img)

test-vm: vm-disk
	PADDOCK_BUILD=$(BUILD) DEBIAN=$(DEBIAN) \
		$(PYTHON) -m pytest -v --durations=0 tests/vm $(if $(ONLY),-k '$(ONLY)')
