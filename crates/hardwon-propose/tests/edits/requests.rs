use crate::Project;

#[test]
fn a_request_shows_editable_source_and_no_test_or_other_file() {
    let project = Project::usual();
    let brief = project.surface.brief(&project.parent, |_, _| false, &project.blobs).unwrap();
    let paths: Vec<&str> = brief.files.iter().map(|file| file.path.as_str()).collect();
    let nodes: Vec<&str> = brief.catalog.iter().map(|entry| entry.node.as_str()).collect();
    assert_eq!(
        (paths, nodes),
        (vec!["src/lib.rs", "src/other.rs"], vec!["sum", "Counter::bump", "first", "half"])
    );
    assert!(
        brief.files[0].text.contains("total += value * 2;")
            && !brief.files[0].text.contains("it_adds")
    );
    assert!(brief.omitted.is_empty());
}

#[test]
fn a_request_for_a_large_repository_is_bounded_follows_the_focus_and_says_what_it_left_out() {
    let function = |id: usize| {
        format!(
            "pub fn f{id}(x: u64) -> u64 {{\n{}    x + {id}\n}}\n",
            "    let x = x.rotate_left(3) ^ 5;\n".repeat(22)
        )
    };
    let files: Vec<(String, String)> = (0..100)
        .map(|file| (format!("src/m{file}.rs"), (0..20).map(|n| function(20 * file + n)).collect()))
        .collect();
    let files: Vec<(&str, &str)> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
    for (focus, most_bytes) in [(&["f1777"][..], 16_000), (&[], 52_000)] {
        let project = Project::new(&files, focus);
        let brief = project
            .surface
            .brief(&project.parent, |_, body| body.name == "f999", &project.blobs)
            .unwrap();
        let shown: String = brief.files.iter().map(|file| &*file.text).collect();
        assert!(shown.len() < most_bytes, "{}", shown.len());
        assert!(
            shown.contains(&function(999)[..200]) && shown.contains("x + 1777") != focus.is_empty()
        );
        assert!(brief.omitted.len() <= 21 && brief.omitted.last().unwrap().contains("more files"));
    }
}

#[test]
fn long_declarations_crowd_out_neither_what_the_focus_calls_nor_the_headers_that_it_includes() {
    let helper = format!(
        "static int helper(int x) {{\n{}    return x;\n}}\n",
        "    x = x * 3 + STEP;\n".repeat(200)
    );
    let source = format!(
        "#include \"z.h\"\n{}{helper}int entry(int x) {{ return helper(x); }}\n",
        "// A comment.\n".repeat(750)
    );
    let unrelated = "int other(void) { return 1; }\n".repeat(500);
    let project = Project::new(
        &[("a.c", &source), ("b.c", &unrelated), ("z.h", "#define STEP 7\n")],
        &["entry"],
    );
    let brief = project
        .surface
        .brief(&project.parent, |_, body| body.name == "helper", &project.blobs)
        .unwrap();
    let shown: String = brief.files.iter().map(|file| &*file.text).collect();
    assert!(shown.contains(&source) && shown.contains("#define STEP 7"), "{:?}", brief.omitted);
}
