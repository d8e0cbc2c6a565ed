use super::*;

const FILES: [&str; 3] = ["a/x.mat", "a/y, z.mat", "é.mat"];

#[test]
fn a_manifest_is_read_as_spreadsheets_save_it() {
    let folder = folder_of(&FILES);
    for text in [
        "path,eye\na/x.mat,10\n\"a/y, z.mat\",10\né.mat,9",
        "\u{feff}Eye;PATH;\r\n9;é.mat;\r\n;;\r\n10;a\\x.mat;\r\n10;a\\y, z.mat;\r\n",
        "Eyes, by camera\t\t\n\nnote\t Eye ID \tFile name\n\t10 \t./a/x.mat\nold\t10\ta/y, z.mat\n\t9\té.mat\n\n",
        "sep=;\rpath;eye\ra/x.mat;10\rpath;eye\ra/y, z.mat;10\ré.mat;9\r",
    ] {
        let utf16 = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
        for bytes in [
            text.into(),
            utf16
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<u8>>(),
        ] {
            assert_eq!(eyes(put(&folder, "list.CSV", bytes)), "9:1 10:2", "{text}");
            assert_eq!(eyes(&folder), "9:1 10:2", "{text}");
        }
    }
}

#[test]
fn names_that_look_alike_are_one_eye() {
    let folder = folder_of(&["a.mat", "b.mat", "c.mat", "d.mat"]);
    let text = "path,eye\na.mat,Åsa left\nb.mat,A\u{30a}sa\u{a0} left\u{200b}\nc.mat,7.0\nd.mat,７";
    assert_eq!(eyes(put(&folder, "list.csv", text)), "7:2 Åsa left:2");
}

#[test]
fn a_manifest_in_the_folder_overrules_names_and_must_be_the_only_one() {
    let folder = folder_of(&["001_1_1.mat", "002_1_1.mat", "003_1_1.mat"]);
    put(
        &folder,
        "eyes.csv",
        "path,eye\n001_1_1.mat,x\n002_1_1.mat,x",
    );
    assert_eq!(eyes(&folder), "x:2");
    assert!(
        loaded(&folder)
            .notes
            .iter()
            .any(|note| note.contains("1 stray file") && note.contains("003_1_1"))
    );
    put(&folder, "old.csv", "path,eye\n001_1_1.mat,x");
    assert_refused(&folder, &["eyes.csv", "old.csv", "name the one"]);
}

#[test]
fn doubtful_manifests_are_refused_with_the_line() {
    let folder = folder_of(&FILES);
    let cases: [(&[u8], &[&str]); 14] = [
        (b"path,eye\na/x.mat,#N/A", &["line 2", "names no eye"]),
        (
            b"path,eye\na/x.mat,\"1\nb.mat,2",
            &["line 2", "open quotes"],
        ),
        (b"a/x.mat,1", &["add a header"]),
        (b"path,eye\n", &["lists no file"]),
        (b"path,eye,eye\na/x.mat,1,2", &["two columns"]),
        (b"path,eye\r\n\r\nmissing.mat,1", &["line 3", "missing.mat"]),
        (b"path,eye\na/x.mat,", &["line 2", "`eye` is empty"]),
        (b"path,eye\na/x.mat,Smith, left", &["line 2", "more cells"]),
        (
            b"path,eye\na/x.mat,1\n./a/x.mat,2",
            &["line 3", "line 2 too"],
        ),
        (b"path,eye\n\xe9.mat,1", &["line 2", "UTF-8"]),
        (
            b"path;eye\na/x.mat;007\na/y, z.mat;7",
            &["line 3", "may or may not"],
        ),
        (b"path;eye\na/x.mat;1,23E+11", &["line 2", "rounded"]),
        (b"path;eye\na/x.mat;L\na/y, z.mat;R", &["only the side"]),
        (
            b"path;subject;eye\na/x.mat;1;1\na/y, z.mat;2;1",
            &["line 3", "as its subject"],
        ),
    ];
    for (text, words) in cases {
        assert_refused(put(&folder, "manifest.csv", text), words);
        assert_refused(&folder, words);
    }
}
