use eusim_compare::{DifferenceCause, DifferingOutput, Results, ValueDifference, ValuePlace};

fn output(name: &str, difference: Option<f64>) -> DifferingOutput {
    DifferingOutput {
        name: name.into(),
        cause: DifferenceCause::Rounding,
        differing: 2,
        written: 8,
        largest: ValueDifference {
            difference,
            steps: None,
            ty: "f32".into(),
            compiled: String::new(),
            rebound: String::new(),
            dispatch: 0,
            place: ValuePlace::Element { index: 0 },
        },
    }
}

#[test]
fn an_output_sums_its_dispatches_and_keeps_their_largest_difference() {
    let mut results = Results::default();
    for (name, size) in [("a", 0.5), ("b", 1.0), ("a", 2.0), ("a", 0.25)] {
        results.add_output(output(name, Some(size)));
    }
    let outputs = results.outputs.iter();
    let outputs = outputs.map(|own| (&*own.name, own.differing, own.largest.size()));
    assert_eq!(Vec::from_iter(outputs), [("a", 6, 2.0), ("b", 2, 1.0)]);
    results.add_output(output("c", None));
    assert_eq!((results.differing, &*results.outputs[0].name), (10, "c"));
}

#[test]
fn a_distance_has_three_digits_unless_it_is_whole() {
    let sizes = [
        Some(1.0 / 255.0),
        Some(12.345),
        Some(4096.0),
        Some(5.96e-8),
        None,
    ];
    let texts = sizes.map(|size| output("", size).largest.to_string());
    assert_eq!(texts, ["0.00392", "12.3", "4096", "5.96e-8", "not finite"]);
}
