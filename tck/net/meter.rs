//! Bounds the memory that replies take, before they are parsed.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

const MIB: usize = 1 << 20;
/// The most bytes in one reply or one event.
pub(super) const LARGEST_DOCUMENT: usize = 32 * MIB;
/// The most memory for one scenario's replies.
const SCENARIO_LIMIT: usize = 100 * MIB;
/// Past this, a scenario waits until no other holds as much.
const LARGE: usize = MIB;
/// The parser's own limit is 128.
const DEEPEST: usize = 120;

/// Counts what one scenario keeps.
#[derive(Debug)]
pub(crate) struct Meter {
    used: AtomicUsize,
    room: Arc<Semaphore>,
    permit: OnceCell<Option<OwnedSemaphorePermit>>,
}

impl Meter {
    pub fn sharing(room: Arc<Semaphore>) -> Arc<Self> {
        Arc::new(Self {
            used: AtomicUsize::new(0),
            room,
            permit: OnceCell::new(),
        })
    }

    /// For work that scenarios wait for, and that therefore must not wait for them.
    pub fn alone() -> Arc<Self> {
        Self::sharing(Arc::new(Semaphore::new(1)))
    }

    pub(super) async fn charge(&self, bytes: usize) -> Result<(), String> {
        let used = self.used.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if used > LARGE {
            self.permit
                .get_or_init(async || self.room.clone().acquire_owned().await.ok())
                .await;
        }
        within_limit(used)
    }
}

pub(super) fn within_limit(bytes: usize) -> Result<(), String> {
    if bytes > SCENARIO_LIMIT {
        return Err(format!(
            "it is too large to hold in {} MiB",
            SCENARIO_LIMIT / MIB
        ));
    }
    Ok(())
}

pub(super) fn too_long() -> String {
    format!("it is larger than {} MiB", LARGEST_DOCUMENT / MIB)
}

/// About how much memory these bytes would take as parsed JSON.
pub(super) fn weigh_json(bytes: &[u8]) -> Result<usize, String> {
    const OBJECT: usize = 640;
    const VALUE: usize = 48;
    let (mut weight, mut depth) = (bytes.len(), 0_usize);
    let (mut in_string, mut escaped) = (false, false);
    for byte in bytes {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => {
                weight += if *byte == b'{' { OBJECT } else { 3 * VALUE };
                depth += 1;
                if depth > DEEPEST {
                    return Err(format!("it is nested more than {DEEPEST} levels deep"));
                }
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => weight += VALUE,
            _ => {}
        }
    }
    Ok(weight)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_count_only_outside_strings() {
        let deep = "[".repeat(DEEPEST + 1);
        assert!(weigh_json(deep.as_bytes()).is_err());
        let quoted = format!(r#""\"{deep}""#);
        assert_eq!(weigh_json(quoted.as_bytes()), Ok(quoted.len()));
    }
}
