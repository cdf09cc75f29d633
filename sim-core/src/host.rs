//! What hot code asks of the host's processor: wider vectors, prefetches, and vector
//! instructions that the compiler does not find by itself.

/// Runs `body`, with AVX2 if the host has it. Rust never fuses or reorders floating-point
/// operations, so the results are the same either way.
///
/// The closure, and all that it calls, must be `#[inline(always)]` to gain from this.
#[inline(always)]
pub fn with_wide_vectors<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_wide_vectors() {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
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

/// Asks the host to bring the cache lines of `value` near, and does not wait for them.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(value)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let byte = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
        // SAFETY: every x86-64 has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(byte) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// A mask of the bytes that equal `value`.
#[inline(always)]
pub fn equal_bytes(bytes: [u8; 16], value: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2, and a vector is any 16 bytes.
    return unsafe {
        use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
        let bytes = std::mem::transmute::<[u8; 16], __m128i>(bytes);
        _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(value as i8))) as u32
    };
    #[cfg(not(target_arch = "x86_64"))]
    return (bytes.iter().rev()).fold(0, |mask, &own| mask << 1 | u32::from(own == value));
}

/// The little-endian dwords of `table` at `indices`, unless one of those is past its end. Call it
/// within [`with_wide_vectors`].
#[inline(always)]
pub fn gather<const N: usize>(
    table: &[[u8; 4]],
    mut indices: [[u32; 8]; N],
) -> Option<[[u32; 8]; N]> {
    let mut largest = [0; 8];
    for vector in &indices {
        (0..8).for_each(|lane| largest[lane] = largest[lane].max(vector[lane]));
    }
    let length = table.len().min(i32::MAX as usize) as u32;
    if largest
        .iter()
        .fold(false, |is_past, &index| is_past | (index >= length))
    {
        return None;
    }
    #[cfg(target_arch = "x86_64")]
    if has_wide_vectors() {
        use std::arch::x86_64::{__m256i, _mm256_i32gather_epi32};
        for vector in &mut indices {
            // SAFETY: the host has AVX2, a vector is any 32 bytes, and each index is in the table.
            *vector = unsafe {
                let indices = std::mem::transmute::<[u32; 8], __m256i>(*vector);
                let dwords = _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), indices);
                std::mem::transmute::<__m256i, [u32; 8]>(dwords)
            };
        }
        return Some(indices);
    }
    Some(gather_singly(table, indices))
}

#[inline(never)]
fn gather_singly<const N: usize>(table: &[[u8; 4]], indices: [[u32; 8]; N]) -> [[u32; 8]; N] {
    indices.map(|vector| vector.map(|index| u32::from_le_bytes(table[index as usize])))
}
