import re
import shutil

import pytest

from descriptions.files import read_description
from ridescore_assets import commands
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS

DATA = {"id": [1, 2]}


class TestBuiltData:
    def test_with_no_output_it_names_the_command_and_runs_nothing(
        self, ridescore, folder, tmp_path
    ):
        result = ridescore("describe", "crashes")
        assert result.exit_code == 2
        assert "run: ridescore describe crashes --build" in result.stderr
        assert not list(tmp_path.rglob("*.parquet"))

    def test_an_unknown_dataset_is_told_the_known_ones(self, ridescore, folder):
        result = ridescore("describe", "crashs", "--build")
        assert result.exit_code == 2
        assert "road_segment" in result.stderr

    def test_build_runs_only_stages_that_are_not_current(self, ridescore, folder):
        assert "ran: crashes\n" in ridescore("describe", "crashes", "--build").output
        assert read_description(folder / "crashes.yaml").key == ("crash_id",)
        assert "ran: road_segment\n" in ridescore("describe", "road_segment", "--build").output
        assert "ran: no stage" in ridescore("describe", "road_segment", "--build").output

    def test_the_shipped_descriptions_need_no_change(self, ridescore, folder):
        shutil.copytree(SHIPPED_DESCRIPTIONS, folder, dirs_exist_ok=True)
        for path in folder.glob("*.yaml"):
            output = ridescore("describe", path.stem, "--build").output
            assert output.endswith(f"unchanged descriptions/{path.name}\n")


class TestWhatIsWritten:
    @pytest.mark.parametrize("name", ["../roads", "a/b", "a\\b", "..", ".roads", "", "roads\n"])
    def test_a_name_cannot_leave_the_folder(self, ridescore, folder, tmp_path, name):
        (tmp_path / "in.csv").write_text("id\n1\n")
        assert ridescore("describe", name, "--data", "in.csv").exit_code == 2
        assert not list(tmp_path.rglob("*.yaml"))

    def test_an_installation_is_not_written_to(self, ridescore, folder, monkeypatch):
        monkeypatch.setattr(commands, "SHIPPED_DESCRIPTIONS", folder)
        result = ridescore("describe", "crashes", "--build")
        assert (result.exit_code, list(folder.iterdir())) == (2, [])
        assert "set RIDESCORE_DESCRIPTIONS" in result.stderr

    @pytest.mark.parametrize("text", ["dataset: [", "dataset: roads\ntitle: A\ntitle: B\n"])
    def test_a_malformed_description_is_left_as_it_is(self, describe, write, text):
        path = write(text)
        assert "roads.yaml:" in describe(DATA, status=1)
        assert path.read_text() == text

    def test_a_file_of_comments_is_seeded_below_them(self, describe, write):
        path = write("# Soon.")
        describe(DATA)
        assert path.read_text().startswith("# Soon.\ndataset: roads\n")

    def test_a_link_and_its_files_permissions_stay(self, describe, folder, tmp_path):
        real = tmp_path / "real.yaml"
        real.write_text("dataset: roads\n")
        real.chmod(0o640)
        (folder / "roads.yaml").symlink_to(real)
        describe(DATA)
        assert "name: id" in real.read_text()
        assert real.stat().st_mode & 0o777 == 0o640

    def test_an_edit_made_while_the_data_is_read_is_not_lost(self, describe, write, monkeypatch):
        from descriptions import data

        path, open_table = write("dataset: roads\n"), data.open_table

        def slowly(*args, **kwargs):
            write("dataset: roads\ntitle: Just saved\n")
            return open_table(*args, **kwargs)

        monkeypatch.setattr(data, "open_table", slowly)
        assert "was edited" in describe(DATA, status=2)
        assert "Just saved" in path.read_text()


@pytest.mark.parametrize(
    "args", [[], ["roads", "--build", "--data", "x"], ["--validate", "--build"]]
)
def test_options_that_contradict_are_refused(ridescore, args):
    assert ridescore("describe", *args).exit_code == 2


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ("describe roads --data in.csv --descriptions in.csv", "in.csv: File exists"),
        ("check roads --data in.csv --descriptions in.csv", "in.csv/roads.yaml: Not a directory"),
        ("build --source ~nobody-here", "a source is sample, live or a folder of dated snapshots"),
        ("build --run-date 0026-08-05", "the sample's dates lie from 1980 to 2999, and not 0026"),
    ],
)
def test_a_slip_in_an_option_is_said_in_plain_words(ridescore, tmp_path, args, said):
    (tmp_path / "in.csv").write_text("id\n1\n")
    result = ridescore(*args.split())
    assert (result.exit_code, said in result.stderr) == (2, True)
    assert not re.search("Errno|Error", result.stderr)
