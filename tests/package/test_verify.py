import shutil

import pytest

from tests.package.town import descriptor_of, edit_descriptor, files_of, rehash, write_parquet


@pytest.fixture
def refusal(ridescore, package):
    def run():
        result = ridescore("verify", package)
        assert result.exit_code == 1, result.output
        return result.output

    return run


class TestSoundPackages:
    def test_a_copy_verifies_with_nothing_else_at_hand(self, ridescore, town, package, tmp_path):
        copy = shutil.copytree(package, tmp_path / "my download")
        shutil.rmtree(town.folder)
        (copy / ".git").mkdir()
        for litter in (".DS_Store", "data/._streets.parquet", ".git/HEAD"):
            (copy / litter).touch()
        (tmp_path / "link").symlink_to(copy)
        for path in (copy, copy / "datapackage.json", tmp_path / "link"):
            result = ridescore("verify", path)
            assert result.exit_code == 0
            assert "town 1.0.0 is valid" in result.output

    def test_the_current_folder_can_be_named(self, ridescore, package, monkeypatch):
        monkeypatch.chdir(package)
        assert [ridescore("verify", p).exit_code for p in (".", "datapackage.json")] == [0, 0]

    def test_a_draft_verifies_with_its_todos_and_says_why_it_is_one(self, ridescore, town):
        town.entry("streets", "lanes").update(unit="TODO", range="TODO", values={1: "TODO", 4: "4"})
        result = ridescore("verify", town.publish().path)
        assert (result.exit_code, "a draft, because streets" in result.output) == (0, True)

    def test_what_is_no_package_gets_a_pointer_to_one(self, ridescore, package):
        for path, advice in {
            package / "data": "it has no datapackage.json",
            package / "nowhere": "no such folder",
            package.parent: "one of those in it: 1.0.0",
            shutil.make_archive("download", "gztar", package): "or its zip archive",
        }.items():
            result = ridescore("verify", path)
            assert (result.exit_code, advice in result.output) == (2, True)


class TestFiles:
    def test_every_file_is_hashed_and_missed(self, package, refusal):
        files = {p: held for p, held in files_of(package).items() if p.name != "datapackage.json"}
        assert len(files) == 13
        for path, held in files.items():
            (package / path).write_bytes(held + b"\n")
            assert f"{path} does not match its hash" in refusal()
            (package / path).unlink()
            assert f"{path} is missing" in refusal()
            (package / path).write_bytes(held)

    def test_an_unlisted_file_is_named_as_plain_text(self, package, refusal):
        (package / "data" / "more\x1b[2J").touch()
        assert r"data/more\x1b[2J is not listed" in refusal()

    @pytest.mark.parametrize(
        "path",
        ["../../streets.parquet", "{}/streets.parquet", "C:/x", r"..\x", "https://example.org/x"],
    )
    def test_a_path_may_not_leave_the_package(self, town, package, refusal, path):
        edit_descriptor(package, lambda d: d["resources"][0].update(path=path.format(town.folder)))
        assert "leaves the package" in refusal()

    @pytest.mark.parametrize("path", ["data", "data/streets.parquet", "datapackage.json"])
    def test_a_link_may_not_stand_in_for_a_file(self, package, refusal, tmp_path, path):
        (package / path).symlink_to((package / path).rename(tmp_path / "outside"))
        assert "symbolic link" in refusal()


class TestDescriptor:
    def test_a_newer_grammar_is_refused_before_anything_else(self, package, refusal):
        (package / "datapackage.json").write_text('{"ridescore:grammar": 4}')
        assert "grammar version 4, and this release reads up to version 3" in refusal()

    @pytest.mark.parametrize("text", [b"", b"[]", b"null", b"{}", b"\xff{", b"[" * 100_000])
    def test_one_that_is_not_ours_gets_a_message(self, package, refusal, text):
        (package / "datapackage.json").write_bytes(text)
        assert "datapackage.json" in refusal()

    @pytest.mark.parametrize(
        ("edit", "complaint"),
        [
            (lambda d: d.update({"ridescore:grammar": "1"}), "ridescore:grammar"),
            (lambda d: d.update(version="latest"), "version"),
            (lambda d: d.update(version="draft"), "whether the package is a draft"),
            (lambda d: d.update(name="another"), "digest"),
            (lambda d: d["resources"].append(d["resources"][0]), "twice"),
            (lambda d: d["resources"][0].pop("hash"), "resources/0/hash"),
            (lambda d: d["resources"][0].update(path="a\0b"), "not a file name"),
            (lambda d: d["resources"][0].update(name="roads"), "does not describe roads"),
            (lambda d: d["resources"][0].update({"ridescore:rows": 4}), "number of rows"),
            (lambda d: d["resources"][0]["schema"].pop("primaryKey"), "on its key"),
            (lambda d: d["resources"][0]["schema"]["fields"].pop(), "on its columns"),
            (
                lambda d: d["resources"][0]["schema"]["fields"][3].update({"ridescore:unit": "ft"}),
                "on its column width",
            ),
            (lambda d: d["ridescore:files"].pop("descriptions/scores.yaml"), "hashed files"),
        ],
    )
    def test_a_false_claim_is_named(self, package, refusal, edit, complaint):
        edit_descriptor(package, edit)
        assert complaint in refusal()


class TestContentWithMendedHashes:
    def replace_scores(self, town, package, name, values):
        town.set("scores", name, values)
        write_parquet(town.data["scores"], package / "data/scores.parquet")
        rehash(package)

    def test_data_is_checked_against_its_description(self, town, package, refusal):
        self.replace_scores(town, package, "ridescore_v1", [140.0, 90.0, 50.0])
        assert all(word in refusal() for word in ("ridescore_v1", "range", "140"))

    def test_references_are_checked(self, town, package, refusal):
        self.replace_scores(town, package, "id", ["a", "b", "z"])
        assert "scores: references" in refusal()

    def test_other_valid_data_fails_the_digest(self, town, package, refusal):
        self.replace_scores(town, package, "ridescore_v1", [11.0, 90.0, 50.0])
        assert "digest" in refusal()

    @pytest.mark.parametrize("path", ["data/scores.parquet", "descriptions/scores.yaml"])
    def test_an_unreadable_file_is_named(self, package, refusal, path):
        (package / path).write_text("[")
        rehash(package)
        assert path in refusal()

    def test_a_referenced_dataset_must_be_there(self, package, refusal):
        streets = descriptor_of(package)["resources"][0]
        (package / streets["path"]).unlink()
        edit_descriptor(package, lambda d: d["resources"].remove(streets))
        assert "scores references streets, which the package lacks" in refusal()
