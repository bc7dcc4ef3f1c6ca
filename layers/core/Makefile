# `sam build` runs this from the top of the project, to build the layer as `sontra deploy` does.
# run.py sets up .venv, which has the compiler for the kernel.
build-Core:
	python3 run.py --help >/dev/null
	.venv/bin/python -m sontra_infra.layer core "$(ARTIFACTS_DIR)"
