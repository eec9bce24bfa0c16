# Every target does its own set-up. `make help` lists them; the rules are in mk/.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
# Cargo uses every core by itself, and package managers take locks.
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

export PATH := $(or $(CARGO_HOME),$(HOME)/.cargo)/bin:$(PATH)

# Cargo's output.
OUT := $(or $(CARGO_TARGET_DIR),target)
# The installation that `run`, `test` and `bench` use.
STAGE := $(CURDIR)/target/stage
# Large downloads, shared by every checkout.
DOWNLOADS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sidecore-downloads
# Put before a command, makes the staged Sidecore its only OpenCL platform.
ON_STAGE := OCL_ICD_VENDORS="$(STAGE)/etc/OpenCL/vendors"
# With OFFLINE=1 nothing is installed or downloaded, as a distribution's build wants it.
OFFLINE ?=
CARGO := cargo$(if $(OFFLINE), --frozen)
INSTALL_PACKAGES := $(if $(OFFLINE),:,scripts/install-packages)
FIRMWARE_TARGET := thumbv7em-none-eabihf

include mk/*.mk

.PHONY: help
help: ## List these targets
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1\t\2/p' $(MAKEFILE_LIST) | sort | expand --tabs=14
