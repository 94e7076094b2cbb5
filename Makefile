PYTHON ?= python3
PORT ?= 3000
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= $(VENV)/lowest
DBT ?= $(VENV)/dbt
TRINO ?= $(VENV)/trino
UV := $(BIN)/uv --quiet --system-certs
COMPILE := $(UV) pip compile pyproject.toml --no-header --no-annotate

export DAGSTER_HOME := $(CURDIR)/.dagster
INSTANCE := dagster.yaml

ifdef RIDESCORE_POSTGRES_URL
INSTANCE += dagster-postgres.yaml
export RIDESCORE_DRIFT_DATABASE := $(value RIDESCORE_POSTGRES_URL)
# dagster-postgres works only with psycopg2, and SQLAlchemy reads a plain URL as psycopg 3.
export DAGSTER_POSTGRES_URL := $(patsubst postgres://%,postgresql+psycopg2://%,$(patsubst postgresql://%,postgres://%,$(value RIDESCORE_POSTGRES_URL)))
endif

.PHONY: build test test-lowest test-dbt test-trino ui lint install home requirements

build: home
	$(BIN)/ridescore build

ui: home
	$(BIN)/dagster dev --workspace workspace.yaml --host 127.0.0.1 --port $(PORT)

test: install
	$(BIN)/pytest --numprocesses auto

test-lowest: install $(LOWEST)/installed
	PINNED_BIN=$(abspath $(BIN)) $(LOWEST)/bin/pytest --numprocesses auto \
	  $(wildcard $(addprefix tests/,lowest projects readers checks stages sources drift))

# The project is installed there as a wheel, which the manual's walkthrough then runs.
test-dbt: $(DBT)/installed
	$(UV) pip install --python $(DBT) --no-deps --reinstall .
	$(DBT)/bin/pytest tests/projects/test_dbt.py tests/projects/test_walkthrough.py

# The server needs Java 17, which is Debian's openjdk-17-jre-headless.
test-trino: install $(TRINO)/installed
	TRINO_HOME=$(abspath $(TRINO))/server/opt/trino-server \
	  $(UV) run --no-project --python $(BIN)/python --with trino python -m pytest tests/trino

$(TRINO)/installed: .ci/install_trino.py | install
	$(UV) run --no-project --python $(BIN)/python --with py-rattler $< $(TRINO)
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/ridescore describe --validate

home: install
	@mkdir -p "$$DAGSTER_HOME"
	@cat $(INSTANCE) > "$$DAGSTER_HOME/dagster.yaml"
	$(if $(value RIDESCORE_POSTGRES_URL),$(BIN)/ridescore drift migrate)

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

# Each dependency at exactly the floor that pyproject.toml declares, so floors that cannot be
# installed together fail here. All else stays as in requirements.txt, where the floors allow.
$(LOWEST)/installed: $(VENV)/installed
	$(UV) venv --clear --python $(BIN)/python $(LOWEST)
	$(COMPILE) --resolution lowest-direct --no-deps --output-file $(LOWEST)/floors.txt
	cp requirements.txt $(LOWEST)/requirements.txt
	echo dagster-duckdb-pandas | $(COMPILE) - --extra dev --python $(LOWEST) \
	  --constraint $(LOWEST)/floors.txt --output-file $(LOWEST)/requirements.txt
	$(UV) pip install --python $(LOWEST) --requirement $(LOWEST)/requirements.txt --editable .
	touch $@

# dbt would hold mypy and sqlglot back, so it has its own environment. From 1.12, dbt-core downloads
# a binary from outside the package index as it installs.
$(DBT)/installed: $(VENV)/installed
	$(UV) venv --clear --python $(BIN)/python $(DBT)
	cp requirements.txt $(DBT)/requirements.txt
	printf '%s\n' dagster-dbt dbt-duckdb 'dbt-core>=1.10,<1.12' | $(COMPILE) - --extra dev \
	  --python $(DBT) --output-file $(DBT)/requirements.txt
	$(UV) pip install --python $(DBT) --requirement $(DBT)/requirements.txt
	touch $@

# After a change to the dependencies in pyproject.toml, this regenerates requirements.txt. It keeps
# every pin that still fits. To move them all to the newest, add UPGRADE=1.
requirements:
	$(COMPILE) --universal --extra dev $(if $(UPGRADE),--upgrade) --output-file requirements.txt
