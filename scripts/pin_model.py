"""Pin a model that the project loads at the Hub's present revision: python scripts/pin_model.py OWNER/NAME"""

import argparse
import json
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, list_repo_files

from ddm_vtg.runtime.pins import SHA256, TABLE, Pin, digest

READ = (".json", ".model", ".safetensors")


def pinned(name: str, revision: str, files: list[str]) -> Pin:
    """The Hub gives a large file's SHA-256, so only small ones are downloaded."""
    files = files or [
        file for file in list_repo_files(name, revision=revision) if "/" not in file and file.endswith(READ)
    ]
    commit = str(get_hf_file_metadata(hf_hub_url(name, files[0], revision=revision)).commit_hash)

    def sha256(file: str) -> str:
        tag = get_hf_file_metadata(hf_hub_url(name, file, revision=commit)).etag or ""
        return tag if SHA256.fullmatch(tag) else digest(Path(hf_hub_download(name, file, revision=commit)))

    return Pin(commit, tuple((file, sha256(file)) for file in sorted(files)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("files", nargs="*", help="by default its settings, vocabularies and safetensors")
    parser.add_argument("--revision", default="main")
    args = parser.parse_args()
    table = json.loads(TABLE.read_bytes())
    if args.name in table:
        parser.error(f"{args.name} is pinned already, and what users have stored was made by that revision")
    table[args.name] = pinned(args.name, args.revision, args.files).to_json()
    TABLE.write_text(json.dumps(table, indent=2, sort_keys=True) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
