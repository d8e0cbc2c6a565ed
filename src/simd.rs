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
