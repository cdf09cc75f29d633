use eusim_data::{Element, Tolerance};

fn admits(tolerance: Tolerance, expected: f32, actual: f32) -> bool {
    tolerance.admits(
        Element::from_opencl("float").unwrap(),
        &expected.to_le_bytes(),
        &actual.to_le_bytes(),
    )
}

#[test]
fn each_tolerance_has_its_edge() {
    let exact = Tolerance::default();
    let (ulps, absolute) = (
        Tolerance { ulps: 2, ..exact },
        Tolerance {
            absolute: 0.5,
            ..exact
        },
    );
    let relative = Tolerance {
        relative: 0.25,
        ..exact
    };
    let tiny = f32::from_bits(1);
    assert!(admits(exact, 0.0, -0.0) && !admits(exact, 1.0, 1f32.next_up()));
    assert!(admits(ulps, tiny, -tiny) && !admits(ulps, tiny, -2.0 * tiny));
    assert!(admits(absolute, 1.0, 1.5) && !admits(absolute, 1.0, 1.51));
    assert!(admits(relative, -8.0, -10.0) && !admits(relative, -8.0, -10.1));
    assert!(admits(exact, f32::NAN, -f32::NAN) && !admits(absolute, 1.0, f32::NAN));
    assert!(!admits(ulps, f32::INFINITY, f32::MAX));
}

#[test]
fn large_integers_compare_exactly() {
    let (element, big) = (Element::from_opencl("ulong").unwrap(), 1u64 << 60);
    assert!(!Tolerance::default().admits(element, &big.to_le_bytes(), &(big + 1).to_le_bytes()));
}
