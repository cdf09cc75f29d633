//! What hot code asks of the host's processor: wider vectors, and prefetches.

/// Runs `body`, with AVX2 if the host has it. Rust never fuses or reorders floating-point
/// operations, so the results are the same either way.
///
/// The closure, and all that it calls, must be `#[inline(always)]` to gain from this.
#[inline(always)]
pub fn with_wide_vectors<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_wide_vectors() {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn widely<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: the host has each extension that the function enables.
        return unsafe { widely(body) };
    }
    #[inline(never)]
    fn plainly<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    plainly(body)
}

/// Whether the host is an x86-64 with AVX2, and the extensions that came with it.
#[inline(always)]
pub fn has_wide_vectors() -> bool {
    static ANSWER: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        #[cfg(not(target_arch = "x86_64"))]
        return false;
        #[cfg(target_arch = "x86_64")]
        return is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
    });
    *ANSWER
}

/// Asks the host to bring the cache line of `value` near, and does not wait for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
