"""From bytes to text."""

import gzip
import random

import pytest

import verify
from tests.files.running import output
from verify.reading import files
from verify.reading.notes import reading

CHAINS = {
    "cp1250": "Łódź pobierz błąd",
    "cp1251": "загрузка разбор отчёт",
    "cp1252": "Größe prüfen Übersicht",
    "cp932": "読み込み 解析 報告",
    "cp949": "읽기 분석 보고서",
    "gbk": "读取数据 解析 报告生成",
    "utf-16": "café 日本 отчёт",
}
# What could pass for another encoding, or for no text: escapes, signatures and declarations.
PIECES = [*"aé日→∞😀ё \n,\x1b\x01\x9b", "~{ab~}", "+AGE-", "\x1b$B", "MZ", "BM", "ID3", "GIF89a", "%PDF-", "dex\n"]
PIECES += ['<?xml version="1.0" encoding="utf-16"?>', '<meta charset="windows-1251">', "# coding: cp1252\n"]


@pytest.mark.parametrize("encoding", CHAINS)
def test_an_encoding_is_detected_and_named(encoding, tmp_path):
    a, b, c = CHAINS[encoding].split()
    (path := tmp_path / "d.edges").write_text(f"{a} {b}\n{b} {c}\n", encoding=encoding)
    detected, given = verify.read_dag(path), verify.read_dag(path, encoding=encoding)
    assert detected.names == given.names == (a, b, c)
    assert "--encoding" in detected.notes[0]
    assert given.notes == ()


def test_utf_8_is_never_misread(tmp_path):
    rng, path = random.Random(0), tmp_path / "text"
    for _ in range(1000):
        path.write_bytes((text := "".join(rng.choices(PIECES, k=rng.choice([1, 2, 3, 5, 30])))).encode())
        assert files.read_text(path) == text


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("start", ["a", "é"])
def test_a_stream_whose_head_ends_inside_a_character(start, encoding, shift, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_HEAD", 64)
    text = start + "a" * ((60 if encoding == "utf-8" else 27) + shift) + "😀é\n" * 3
    (tmp_path / "t").write_bytes(gzip.compress(text.encode(encoding)))
    with reading() as current, files.open_text(tmp_path / "t") as stream:
        assert stream.read() == text
    assert len(current.notes) == (encoding != "utf-8")


def test_a_wrong_encoding_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "d.edges").write_text("a b\nb café\n", encoding="cp1252")
    with pytest.raises(verify.InputError, match="line 2: the text is not valid utf-8; name the file's encoding"):
        verify.read_dag(path, encoding="UTF8")
    for name in ("klingon", "base64", ""):
        with pytest.raises(verify.InputError, match=f"--encoding: '{name}' names no encoding"):
            output("capacity", path, "--encoding", name)


def test_the_gallery_is_not_read_in_the_users_encoding(tmp_path):
    assert verify.read_dag("report", encoding="utf-16") == verify.read_dag("report")
    (path := tmp_path / "d.edges").write_text("a b\n", encoding="utf-8-sig")
    assert verify.read_dag(path, encoding="utf-8").names == ("a", "b")
