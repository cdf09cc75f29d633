//! `--report`.

use base64::Engine;

use crate::{Workspace, named_sphere, with_capture};

/// What follows each `start`, up to `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    let rests = text.split(start).skip(1);
    rests.map(|rest| rest.split(end).next().unwrap()).collect()
}

#[test]
fn a_page_has_a_line_for_each_instruction_and_changes_no_result() {
    let workspace = Workspace::of("assembly");
    let plain = workspace.json("run assembly.toml", 0);
    let with_page = "run assembly.toml --report out/page.html --threads";
    assert_eq!(workspace.json(&format!("{with_page} 1"), 0), plain);
    let page = workspace.read("out/page.html");
    let code = page.split("<h3>Code</h3>").nth(1).unwrap();
    assert_eq!(
        between(code, "<b>", "(").join(" "),
        "shl add shl send mul add send mov send"
    );
    // 256 elements, 16 to a thread.
    assert_eq!(between(code, r#"<td class="runs">"#, "<"), ["16"; 9]);
    workspace.run(&format!("{with_page} 3"), 0);
    assert!(workspace.read("out/page.html") == page);
}

#[test]
fn a_finding_links_to_its_instruction() {
    let workspace = Workspace::of("assembly");
    workspace.run(
        "check assembly.toml --platform dg2 --set state.inline_data=false --report page.html",
        1,
    );
    let page = workspace.read("page.html");
    let card = between(&page, r#"id="f0""#, "</article>")[0];
    let anchor = between(card, "href=\"#", "\"")[0];
    let line = between(&page, &format!(r#"<tr id="{anchor}""#), "<tr")[0];
    assert!(
        line.contains("<b>mul(16)") && line.contains("#f0"),
        "{line}"
    );
}

#[test]
fn a_run_that_stops_still_has_its_page() {
    let workspace = Workspace::of("saxpy");
    let run = "run saxpy.toml --set instruction_limit=5 --report page.html --trace trace.json";
    workspace.run(run, 2);
    let page = workspace.read("page.html");
    assert!(page.contains("The run stopped early") && page.contains("<b>send"));
    assert!(workspace.read("trace.json").contains(r#""cat":"thread""#));
}

#[test]
fn a_page_holds_the_picture_and_names_stay_text() {
    let workspace = named_sphere();
    workspace.write("<u>.toml", workspace.read("sphere.toml"));
    workspace.run(
        "run <u>.toml --functional --set shader.simd=16 --report page.html",
        0,
    );
    let page = workspace.read("page.html");
    assert!(!page.contains("<script") && !page.contains("<u>"));
    assert!(page.contains("=1+1,&quot;&gt;&lt;script&gt;&amp;amp;"));
    assert!(page.contains("<h1>&lt;u&gt;.toml</h1>"));

    let text = between(&page, "data:image/png;base64,", "\"")[0];
    let png = base64::prelude::BASE64_STANDARD.decode(text).unwrap();
    let decoder = png::Decoder::new(std::io::Cursor::new(png));
    let mut shown = vec![0; 128 * 128 * 4];
    decoder.read_info().unwrap().next_frame(&mut shown).unwrap();
    let expected = include_bytes!("../../scenarios/sphere/picture.expected");
    let mut channels = shown.iter().zip(expected).enumerate();
    assert!(channels.all(|(at, (a, b))| at % 4 == 3 || a.abs_diff(*b) <= 1));
}

#[test]
fn a_rebound_kernel_says_so_once_even_if_it_stops() {
    let workspace = Workspace::of("sphere");
    let run = "run sphere.toml --set shader.simd=16 --report page.html \
        --set rebind.order=reverse --set rebind.push=0";
    for (limit, status) in [(1_000_000, 0), (5, 2)] {
        workspace.run(&format!("{run} --set instruction_limit={limit}"), status);
        let page = workspace.read("page.html");
        assert_eq!(page.matches("HYPOTHETICAL").count(), 1);
        // The 24 constants, of 4 bytes each, are no longer delivered.
        assert!(page.contains("<dt>Delivery</dt><dd>256 (was 352) bytes"));
    }
}

#[test]
fn a_capture_has_a_section_for_each_kernel() {
    let workspace = with_capture();
    workspace.run("run squares.eusim --report page.html", 0);
    let page = workspace.read("page.html");
    let mut kernels = between(&page, "<summary>\n  <h2>", ",");
    kernels.sort_unstable();
    assert_eq!(kernels, ["doubles", "squares"]);
}

#[test]
#[cfg(target_os = "linux")]
fn exec_writes_a_page_or_json_by_the_name() {
    let workspace = with_capture();
    workspace.run("exec --report page.html -- /bin/sh -c :", 0);
    assert!(workspace.read("page.html").contains("No dispatch came to"));
    workspace.run("exec --report report.json -- /bin/sh -c :", 0);
    let report: serde_json::Value = serde_json::from_str(&workspace.read("report.json")).unwrap();
    assert_eq!(report["instructions"], 0);
}

#[test]
fn files_that_cannot_be_written_are_refused_before_the_run() {
    let workspace = Workspace::of("saxpy");
    workspace.write("folder.html/file", "");
    for (options, cause) in [
        ("--report saxpy.toml", "must end in .html"),
        ("--trace 0", "must end in .json"),
        ("--report folder.html", "this is a folder"),
        ("--stalls saxpy.cl/stalls.csv", "saxpy.cl/stalls.csv"),
        ("--functional --trace trace.json", "need timing"),
    ] {
        let printed = workspace.run(&format!("run saxpy.toml {options}"), 2);
        assert!(printed.errors.contains(cause), "{}", printed.errors);
        assert_eq!(printed.output, "");
    }
}

#[test]
fn a_rebound_run_is_held_against_the_run_without_rebinding() {
    let workspace = with_capture();
    for input in ["saxpy.toml", "squares.eusim"] {
        let plain = workspace.json(&format!("run {input}"), 0);
        let rebinds = format!("run {input} --set rebind.registers=70% --report page.html");
        let rebound = workspace.json(&rebinds, 0);
        let cycles = &rebound["as_compiled"]["cycles"];
        assert_eq!(
            [&cycles["before"], &cycles["after"]],
            [&plain["cycles"], &rebound["cycles"]]
        );
        let verdict = match plain["cycles"].as_u64() < rebound["cycles"].as_u64() {
            true => "SLOWER",
            false => "faster",
        };
        for shown in [workspace.text(&rebinds, 0), workspace.read("page.html")] {
            let said = between(&shown, "Rebinding made the run ", ":");
            assert!(said.len() == 1 && said[0].ends_with(verdict), "{shown}");
        }
    }
}

#[test]
fn the_fastest_width_heads_the_page_and_json_still_has_the_sum() {
    let workspace = Workspace::of("sphere");
    let run = workspace.json("run sphere.toml --report page.html", 0);
    let widths = run["dispatches"].as_array().unwrap().iter();
    let cycles = Vec::from_iter(widths.map(|own| own["timing"]["cycles"].as_u64().unwrap()));
    let least = *cycles.iter().min().unwrap();
    assert_eq!(run["cycles"], cycles.iter().sum::<u64>());
    assert_eq!(run["fastest"]["cycles"], least);
    let page = workspace.read("page.html");
    let (_, tile) = page.split_once("<dt>Cycles</dt>").unwrap();
    assert!(
        tile.replace(',', "")
            .trim_start()
            .starts_with(&format!("<dd><strong>{least}<"))
    );
}
