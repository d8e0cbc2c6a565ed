//! The instruction set that kernels run on. It changes speed only, never a result.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The best level this processor has, or plain scalar code when `IRISILO_SIMD=off`.
pub(crate) fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("IRISILO_SIMD") {
        Ok(choice) if choice == "off" => Level::fallback(),
        _ => Level::new(),
    });
    *LEVEL
}

/// Every level that this processor can run, scalar code first.
#[cfg(test)]
pub(crate) fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::fallback(), Level::baseline(), best];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_avx2().map(Level::Avx2),
        ]
        .into_iter()
        .flatten(),
    );
    levels
}
