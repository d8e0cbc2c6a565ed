use super::*;

#[test]
fn each_convention_tells_the_eyes_in_natural_order() {
    let cases: [(&[&str], &str); 7] = [
        (
            &["10/10_1_1.mat", "9/9_1_1.jpg.mat", "9/9_2_1.MAT"],
            "9:2 10:1",
        ),
        (
            &[
                "001/L/S1001L01.mat",
                "001/L/S1001L02.mat",
                "001/R/S1001R01.mat",
                "S2001L01.mat",
            ],
            "S1001L:2 S1001R:1 S2001L:1",
        ),
        (
            &[
                "1/left/aeval1.mat",
                "1/left/aeval2.mat",
                "1/right/aevar1.mat",
                "2/Left/bryanl1.mat",
            ],
            "1L:2 1R:1 2L:1",
        ),
        (
            &["010101.mat", "010102.mat", "010201.bmp.mat", "1000101.mat"],
            "01-01:2 01-02:1 100-01:1",
        ),
        (
            &[
                "001/01_L.mat",
                "001/02_L.mat",
                "001/06_R.mat",
                "002/01_L.mat",
            ],
            "001L:2 001R:1 002L:1",
        ),
        (
            &["Img_1_1_1.mat", "Img_1_2_1.mat", "Img_12_1_1.mat"],
            "1:2 12:1",
        ),
        (
            &["001/left/001_1_1.mat", "001/right/001_1_2.mat"],
            "001L:1 001R:1",
        ),
    ];
    for (names, expected) in cases {
        assert_eq!(eyes(folder_of(names)), expected);
    }
}

#[test]
fn captures_come_in_natural_order() {
    let folder = folder_of(&["001_1_10.mat"]);
    let second = put(&folder, "001_1_2.mat", sample_bytes("masek/001_1_1.mat"));
    assert_eq!(
        loaded(&folder).gallery.eyes[0].captures[0],
        loaded(second).gallery.eyes[0].captures[0]
    );
}

#[test]
fn names_that_leave_doubt_are_refused() {
    let cases: [(&[&str], &[&str]); 6] = [
        (
            &["04233d1706.mat", "04233d1707.mat"],
            &["04233d1706.mat", "does not reveal", "manifest"],
        ),
        (
            &["240101.tiff", "240102.tiff"],
            &["240101.tiff", "does not reveal"],
        ),
        (
            &["001_1_1.mat", "001_1_2.mat", "010101.mat"],
            &["010101.mat", "2 of 3", "CASIA v1"],
        ),
        (&["a/001_1_1.mat", "b/001_1_1.jpg.mat"], &["same capture"]),
        (&["001_1_1.mat", "1_1_2.mat"], &["may or may not"]),
        (&["a\u{1b}[2J.mat", "b.mat"], &["a\\u{1b}[2J.mat"]),
    ];
    for (names, words) in cases.into_iter().take(if cfg!(windows) { 5 } else { 6 }) {
        assert_refused(folder_of(names), words);
    }
}

#[test]
fn strays_are_passed_over_and_counted() {
    let folder = folder_of(&["001_1_1.mat", "002_1_1.mat", ".cache/003_1_1.mat"]);
    for name in [
        "Thumbs.db",
        "._001_1_1.mat",
        "notes.txt",
        "results.csv",
        "settings.json",
        "log.jsonl",
    ] {
        put(&folder, name, "{}");
    }
    put(
        &folder,
        "001_1_1.jpg-houghpara.mat",
        &sample_bytes("masek/002_1_1.mat")[..128],
    );
    assert_eq!(eyes(&folder), "001:1 002:1");
    let notes = loaded(&folder).notes.join("\n");
    assert!(
        notes.contains("8 stray files") && notes.contains("1 template identical"),
        "{notes}"
    );

    put(
        &folder,
        "002_1_2.mat",
        &sample_bytes("masek/002_1_1.mat")[..128],
    );
    assert_refused(&folder, &["002_1_2.mat", "holds no template"]);
}

#[test]
fn mixed_geometries_and_empty_folders_are_refused() {
    let folder = folder_of(&[]);
    assert_refused(&folder, &["holds no template"]);
    assert_refused(folder.path().join("absent"), &["absent", "check the path"]);
    put(
        &folder,
        "001_1_1.json",
        sample_bytes("open-iris/001_1_1.json"),
    );
    put(
        &folder,
        "001_1_2.json",
        sample_bytes("iris-mpc/001_1_2.json"),
    );
    assert_refused(
        &folder,
        &["001_1_1.json", "001_1_2.json", "200 columns", "256 columns"],
    );
}

#[test]
fn a_rare_sparse_mask_is_kept_but_many_are_refused() {
    let folder = folder_of(&[]);
    let mut record: serde_json::Value =
        serde_json::from_slice(&sample_bytes("iris-mpc/001_1_1.json")).unwrap();
    for capture in 1..20 {
        put(
            &folder,
            &format!("001_1_{capture}.json"),
            record.to_string(),
        );
    }
    record["mask_codes"] = format!("{}==", "A".repeat(2134)).into();
    put(&folder, "002_1_1.json", record.to_string());
    assert!(
        loaded(&folder)
            .notes
            .iter()
            .any(|note| note.contains("under a third") && note.contains("002_1_1"))
    );
    put(&folder, "002_1_2.json", record.to_string());
    assert_refused(
        &folder,
        &["002_1_1.json", "probably inverted", "1 other file"],
    );
}

#[test]
fn a_failure_of_open_iris_is_a_failure_to_acquire() {
    let folder = folder_of(&[]);
    put(
        &folder,
        "001_1_1.json",
        sample_bytes("open-iris/001_1_1.json"),
    );
    put(
        &folder,
        "001_1_2.json",
        r#"{"error": {"message": "blurred"}, "iris_template": null}"#,
    );
    let notes = loaded(&folder).notes.join("\n");
    assert!(
        notes.contains("1 failure to acquire in 2") && notes.contains("blurred"),
        "{notes}"
    );
}
