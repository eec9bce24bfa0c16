//! The line tables of `-g`.

use std::collections::BTreeSet;

use sidecore_abi::{Address, Size};
use sidecore_image::{Image, Placed};

use crate::support::*;

const DEVICES: [&str; 3] = ["c66x", "qemu", "x86-64-v3"];

const HEADER: &str = "inline int twice(int x, int y) {\n    return x * y;\n}\n";
const SOURCE: &str = r#"#include "in/twice.h"
kernel void k(global int *out, global const int *in, global const float *x, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum ^= twice(in[i], in[get_global_id(0) + i]);

    // Nothing is here.
    sum += convert_int_sat_rte(x[get_global_id(0)]);
    out[get_global_id(0)] = sum;
}
"#;

fn compile(device: &str, flags: &str) -> Image {
    let workspace = Workspace::new();
    workspace.write("in/twice.h", HEADER);
    workspace.write("k.cl", SOURCE);
    workspace.clocl(&format!("--device {device} {flags} k.cl"));
    workspace.image("k.out")
}

fn placed(image: &Image) -> Placed {
    let layout = image.layout().unwrap();
    layout.place(Address(0), |_| Some(Address(0))).unwrap()
}

fn all_lines(image: &Image) -> BTreeSet<String> {
    let lines = image.lines().unwrap();
    let offsets = 0..image.layout().unwrap().code_size().0;
    let found = offsets.filter_map(|it| lines.at(Size(it)));
    found.map(|it| it.to_string().replace("./", "")).collect()
}

#[test]
fn code_leads_back_to_the_users_lines() {
    for device in DEVICES {
        let image = compile(device, "-g");
        let found = all_lines(&image);
        let needed = ["in/twice.h:2", "k.cl:5", "k.cl:8", "k.cl:9"];
        let possible = ["k.cl:2", "k.cl:3", "k.cl:4", "k.cl:10"];
        let is_known = |it: &String| needed.contains(&&**it) || possible.contains(&&**it);
        let has_all = needed.iter().all(|it| found.contains(*it));
        assert!(has_all && found.iter().all(is_known), "{device}: {found:?}");

        let (lines, entry) = (image.lines().unwrap(), Size(placed(&image).entries[0].0));
        assert_eq!(lines.at(entry).unwrap().to_string(), "k.cl:2", "{device}");
        assert_eq!(lines.function_at(entry), Some("k.entry"));
        assert_eq!(lines.at(image.layout().unwrap().size()), None);
    }
}

#[test]
fn lines_are_kept_on_request_and_change_no_code() {
    for device in DEVICES {
        let [plain, with_lines] = ["", "-g"].map(|flags| compile(device, flags));
        assert!(all_lines(&plain).is_empty(), "{device}");
        assert!(
            placed(&plain).bytes == placed(&with_lines).bytes,
            "{device}"
        );
    }
}

#[test]
fn source_that_comes_as_text_has_no_folder() {
    let image = build("kernel void k(global int *x) { *x = 1; }", "-g").image();
    assert_eq!(all_lines(&image), ["<source>:1".to_owned()].into());
}
