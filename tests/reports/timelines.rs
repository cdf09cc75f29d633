//! `--trace` and `--stalls`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{NAME, Workspace, named_sphere, with_capture};

fn events(workspace: &Workspace) -> Vec<Value> {
    let trace: Value = serde_json::from_str(&workspace.read("trace.json")).unwrap();
    trace["traceEvents"].as_array().unwrap().clone()
}

fn stalls(workspace: &Workspace) -> Vec<csv::StringRecord> {
    let text = workspace.read("stalls.csv");
    let rows = csv::Reader::from_reader(text.as_bytes()).into_records();
    rows.map(Result::unwrap).collect()
}

/// A slice's start and end, in nanoseconds.
fn span(event: &Value) -> [u64; 2] {
    let [start, length] = ["ts", "dur"].map(|key| (event[key].as_f64().unwrap() * 1e3).round());
    [start as u64, (start + length) as u64]
}

#[test]
fn each_thread_is_a_slice_and_those_of_a_track_do_not_overlap() {
    let workspace = Workspace::of("saxpy");
    let report = workspace.json(
        "run saxpy.toml --set machine.subslices=1 --set machine.clock_mhz=1000 --trace trace.json",
        0,
    );
    let events = events(&workspace);
    let of = |category: &'static str| events.iter().filter(move |own| own["cat"] == category);
    let whole = span(of("dispatch").next().unwrap());
    assert_eq!(whole, [0, report["cycles"].as_u64().unwrap()]);
    // 4,096 work-items at SIMD32, on 16 EUs of 7 threads.
    let threads = of("thread").map(|own| own["args"]["thread"].as_str());
    assert_eq!(threads.collect::<BTreeSet<_>>().len(), 128);
    let mut tracks = BTreeMap::<_, Vec<_>>::new();
    for event in of("payload").chain(of("thread")) {
        let track = tracks.entry(event["tid"].as_u64()).or_default();
        track.push(span(event));
    }
    assert_eq!(tracks.len(), 16 * 7);
    for (id, mut spans) in tracks {
        let mut names = events.iter().filter(|own| own["name"] == "thread_name");
        assert!(names.any(|own| own["tid"].as_u64() == id));
        spans.sort_unstable();
        assert!(spans.concat().is_sorted() && spans.last().unwrap()[1] <= whole[1]);
    }
    let counts: Vec<_> = events.iter().filter(|own| own["ph"] == "C").collect();
    for count in &counts {
        let now = (count["ts"].as_f64().unwrap() * 1e3).round() as u64;
        let live = of("thread")
            .map(span)
            .filter(|own| (own[0]..own[1]).contains(&now));
        assert_eq!(count["args"]["threads"], live.count());
    }
    assert_eq!(counts.last().unwrap()["args"]["threads"], 0);
}

#[test]
fn the_dispatches_of_a_capture_follow_one_another() {
    let workspace = with_capture();
    workspace.run("run squares.eusim --trace trace.json", 0);
    let mut events = events(&workspace);
    events.retain(|event| event["cat"] == "dispatch");
    assert!(events[0]["name"] == "squares" && events[1]["name"] == "doubles");
    assert_eq!(span(&events[0])[1], span(&events[1])[0]);
}

#[test]
fn stalls_have_the_columns_of_unitrace_and_add_up_to_the_report() {
    let workspace = Workspace::of("assembly");
    let report = workspace.json("run assembly.toml --stalls stalls.csv", 0);
    let header = "Kernel,IP[Address],Active[Events],PSDepStall[Events],ControlStall[Events],\
        PipeStall[Events],SendStall[Events],DistStall[Events],SbidStall[Events],SyncStall[Events],\
        InstrFetchStall[Events],OtherStall[Events]\n";
    assert!(workspace.read("stalls.csv").starts_with(header));
    let rows = stalls(&workspace);
    let events = |row: &csv::StringRecord, column: usize| row[column].parse::<u64>().unwrap();
    let all = rows
        .iter()
        .flat_map(|row| (2..12).map(|at| events(row, at)));
    let timing = &report["dispatches"][0]["timing"];
    assert_eq!(timing["thread_cycles"], all.sum::<u64>());
    // Of nine instructions of 16 bytes, the fifth waits for the load.
    let longest = rows.iter().max_by_key(|row| events(row, 8)).unwrap();
    assert_eq!((rows.len(), &longest[1]), (9, "0x00000040"));
}

#[test]
fn names_stay_text() {
    let workspace = named_sphere();
    workspace.run("run sphere.toml --stalls stalls.csv --trace trace.json", 0);
    let rows = stalls(&workspace);
    let names: BTreeSet<_> = rows.iter().map(|row| row[0].to_owned()).collect();
    let expected = [8, 16, 32].map(|lanes| format!("'{NAME}[SIMD{lanes}]"));
    assert_eq!(names, expected.into());
    let title = format!("{NAME}, fs, SIMD8");
    assert!(events(&workspace).iter().any(|own| own["name"] == title));
}
