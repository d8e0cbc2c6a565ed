use std::io::{Cursor, Write};

use rand::Rng;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::population::{Eye, Gallery, load_one, write_npz};
use crate::template::{Bits, Capture, Geometry, Metric, Site, Template};

fn one(spec: &str) -> Template {
    load_one(sample(spec).to_str().unwrap()).unwrap()
}

/// An array: its name, dtype, shape and data.
pub(super) type Array<'a> = (&'a str, &'a str, &'a str, &'a [u8]);

pub(super) fn npy((_, dtype, shape, data): Array, fortran_order: &str) -> Vec<u8> {
    let header =
        format!("{{'descr': '{dtype}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [
        b"\x93NUMPY\x01\0",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub(super) fn zipped<'a>(arrays: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        let stored =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(format!("{name}.npy"), stored).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn npz(arrays: &[Array]) -> Vec<u8> {
    zipped(arrays.iter().map(|array| (array.0, npy(*array, "False"))))
}

pub(super) const CODE: Array = ("code", "|u1", "(2, 1, 1, 2)", &[0, 1, 1, 1]);
pub(super) const MASK: Array = ("mask", "|b1", "(2, 1, 1, 2)", &[1, 1, 0, 1]);
pub(super) const EYE: Array = ("eye", ">i2", "(2,)", &[0xff, 0xfe, 1, 0]);

#[test]
fn every_expected_comparison_is_reproduced() {
    let rows: Vec<_> = csv::Reader::from_path(sample("expected.csv"))
        .unwrap()
        .into_records()
        .collect();
    assert_eq!(rows.len(), 8);
    for row in rows.into_iter().map(Result::unwrap) {
        let best = |metric| {
            one(&row[0])
                .compare(&one(&row[1]), row[2].parse().unwrap(), metric)
                .unwrap()
        };
        let (plain, modified) = (best(Metric::Hamming), best(Metric::ModifiedHamming));
        let (shift, count) = (plain.shift, plain.count);
        let found = format!(
            "{shift},{},{},{:.12},{:.12}",
            count.differing, count.valid, plain.score, modified.score
        );
        assert_eq!(
            found,
            row.iter().skip(3).collect::<Vec<_>>().join(","),
            "{}",
            &row[0]
        );
    }
}

/// Distances can't tell planes or rows apart, so this reads the layout bit by bit.
#[test]
fn json_bits_land_on_their_sites() {
    use base64::Engine;
    let record: serde_json::Value =
        serde_json::from_slice(&sample_bytes("iris-mpc/001_1_1.json")).unwrap();
    let bytes = base64::prelude::BASE64_STANDARD
        .decode(record["iris_codes"].as_str().unwrap())
        .unwrap();
    let template = one("iris-mpc/001_1_1.json");
    for (index, Site { plane, row, column }) in template.geometry().sites().enumerate() {
        let at = (row * 200 + column) * 4 + plane;
        assert_eq!(
            template.code().get(index),
            bytes[at / 8] & (0x80 >> (at % 8)) != 0
        );
    }
}

#[test]
fn numpy_elements_land_on_their_sites_in_either_order() {
    let (folder, shape) = (TempDir::new().unwrap(), "(2, 2, 3, 4)");
    let code: Vec<u8> = (0..48).map(|at| u8::from(at == 29)).collect();
    let response: Vec<u8> = (0..48).flat_map(|at| f64::from(at).to_be_bytes()).collect();
    let arrays = [
        ("code", "|u1", shape, &code[..]),
        ("mask", "|i1", shape, &[1; 48]),
        EYE,
    ];
    for (order, site) in [
        (
            "False",
            Site {
                plane: 0,
                row: 1,
                column: 1,
            },
        ),
        (
            "True",
            Site {
                plane: 0,
                row: 1,
                column: 2,
            },
        ),
    ] {
        let arrays = arrays
            .into_iter()
            .chain([("response", ">f8", shape, &response[..])]);
        let file = put(
            &folder,
            "a.NPZ",
            zipped(arrays.map(|array| (array.0, npy(array, order)))),
        );
        assert_eq!(eyes(&file), "-2:1 256:1");
        let Gallery { geometry, eyes } = loaded(&file).gallery;
        let Capture { template, response } = &eyes[1].captures[0];
        assert_eq!(
            template.code().indices().collect::<Vec<_>>(),
            [geometry.index(site)]
        );
        assert_eq!(response.as_ref().unwrap()[geometry.index(site)], 29.0);
    }
}

#[test]
fn samples_give_their_eyes() {
    assert_eq!(eyes(sample("numpy/uint8.npz")), "1:2 2:1");
    assert_eq!(
        eyes(sample("numpy/bool-named-eyes.npz")),
        "Å-left:2 B-right:1"
    );
    assert_eq!(
        loaded(sample("numpy/float-fortran-order.npz")),
        loaded(sample("numpy/uint8.npz"))
    );
    assert_eq!(eyes(sample("masek")), "001:2 002:1");
    assert_eq!(eyes(sample("open-iris")), "001:2 002:1");
    assert_eq!(
        eyes(sample("iris-mpc")),
        "three-eyes.ndjson#0:1 three-eyes.ndjson#1:1 three-eyes.ndjson#2:1 001:2"
    );
}

#[test]
fn one_of_several_templates_must_be_picked() {
    assert_ne!(
        one("iris-mpc/three-eyes.ndjson#0"),
        one("iris-mpc/three-eyes.ndjson#2")
    );
    for spec in ["numpy/uint8.npz", "numpy/uint8.npz#3", "numpy/uint8.npz#-1"] {
        let message = load_one(sample(spec).to_str().unwrap())
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("holds 3 templates") && message.contains("0 to 2"),
            "{message}"
        );
    }
}

#[test]
fn an_export_reads_back_identically_and_overwrites_nothing() {
    let (folder, geometry) = (TempDir::new().unwrap(), Geometry::new(2, 3, 37).unwrap());
    let random = &mut crate::random::stream(1, "export", &[]);
    let mut capture = || Capture {
        template: Template::new(
            geometry,
            Bits::random(222, random),
            Bits::random(222, random),
        ),
        response: Some((0..222).map(|_| random.next_u32() as f32 - 2e9).collect()),
    };
    let eyes = ["z", "Å 10", "007", "7"].map(|name| Eye {
        name: name.into(),
        captures: vec![capture(), capture()],
    });
    let mut gallery = Gallery {
        geometry,
        eyes: eyes.into(),
    };
    let path = folder.path().join("eyes.npz");
    assert!(write_npz(&path, geometry, &gallery.eyes).unwrap().responses);
    assert!(
        write_npz(&path, geometry, &gallery.eyes[..1])
            .unwrap_err()
            .to_string()
            .contains("exists already")
    );
    assert_eq!(loaded(&path).gallery, gallery);

    gallery.eyes[3].captures[1].response = None;
    let path = folder.path().join("bits.npz");
    assert!(!write_npz(&path, geometry, &gallery.eyes).unwrap().responses);
    gallery
        .eyes
        .iter_mut()
        .flat_map(|eye| &mut eye.captures)
        .for_each(|capture| capture.response = None);
    assert_eq!(loaded(&path).gallery, gallery);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn faulty_archives_are_refused_with_the_cause() {
    let folder = TempDir::new().unwrap();
    let cases: [(&[Array], &str); 11] = [
        (&[CODE, EYE], "no `mask`"),
        (&[CODE, MASK], "add an array `eye`"),
        (
            &[("code", "|u1", CODE.2, &[0, 255, 0, 0]), MASK, EYE],
            "the value 255",
        ),
        (
            &[("code", "|i1", CODE.2, &[1, 255, 1, 1]), MASK, EYE],
            "the value -1",
        ),
        (
            &[CODE, ("mask", "|u1", "(1, 1, 2, 2)", MASK.3), EYE],
            "same shape",
        ),
        (
            &[CODE, ("mask", "|u1", CODE.2, &[0, 0, 1, 0]), EYE],
            "probably inverted",
        ),
        (
            &[("code", "|u1", "(2, 2)", CODE.3), MASK, EYE],
            "(templates, planes, rows, columns)",
        ),
        (&[CODE, MASK, ("eye", "|O", "(2,)", &[])], "pickled"),
        (
            &[("code", "|u1", "(900000, 2, 20, 240)", CODE.3), MASK, EYE],
            "limit of 4096 MiB",
        ),
        (
            &[
                ("code", "|u1", "(99999999999, 99999999999, 1, 1)", CODE.3),
                MASK,
                EYE,
            ],
            "over the limit",
        ),
        (
            &[("code", "|u1", "(9000, 2, 20, 240)", CODE.3), MASK, EYE],
            "truncated",
        ),
    ];
    for (arrays, cause) in cases {
        assert_refused(put(&folder, "bad.npz", npz(arrays)), &["bad.npz", cause]);
    }
    let unjudged = put(
        &folder,
        "bare.npz",
        npz(&[CODE, ("mask", "|u1", CODE.2, &[0; 4])]),
    );
    assert_eq!(
        load_one(&format!("{}#1", unjudged.display()))
            .unwrap()
            .code()
            .count_ones(),
        2
    );
}

#[test]
fn json_is_read_as_editors_and_shells_save_it() {
    let folder = TempDir::new().unwrap();
    for name in ["open-iris/002_1_1.json", "iris-mpc/three-eyes.ndjson"] {
        let text = format!(
            "\u{feff}\n{}\n\n",
            fs::read_to_string(sample(name)).unwrap()
        )
        .replace('\n', "\r\n");
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            assert_eq!(loaded(put(&folder, name, bytes)), loaded(sample(name)));
        }
    }
}

#[test]
fn faulty_json_is_refused_without_showing_the_template() {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string(sample("iris-mpc/001_1_1.json")).unwrap();
    assert_refused(
        put(&folder, "a.json", text.replace("mask_codes", "other")),
        &["no `mask_codes`"],
    );
    assert_refused(
        put(
            &folder,
            "a.json",
            r#"{"iris_codes": "AAAA", "mask_codes": "AAAA"}"#,
        ),
        &["24 bits"],
    );
    assert_refused(
        put(&folder, "a.json", format!("[{text},{text}]")),
        &["which eyes its 2 templates"],
    );
    assert_refused(
        put(
            &folder,
            "a.ndjson",
            format!("{}\n\n{}", text.trim(), &text[..99]),
        ),
        &["line 3", "truncated"],
    );
    let misplaced = put(&folder, "a.json", r#"{"iris_template": "SECRET"}"#);
    assert!(
        !load_one(misplaced.to_str().unwrap())
            .unwrap_err()
            .to_string()
            .contains("SECRET")
    );
}
