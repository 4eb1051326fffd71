//! How much memory the replies of a run take, and so how many checks can run at once.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytes::Bytes;

use crate::traffic::End;

/// The most memory for all the replies that a run holds at one time.
const LIMIT: usize = 800 << 20;
/// An exchange that weighs no more is never refused, so that a flood fails only its own check.
const SMALL: usize = 256 << 10;
/// How many of the heaviest exchange a check is expected to hold.
const EXCHANGES_PER_CHECK: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Memory {
    held: AtomicUsize,
    heaviest: AtomicUsize,
}

impl Memory {
    /// How many checks fit if their replies are as large as the largest so far. At least one.
    pub(super) fn checks_that_fit(&self) -> usize {
        let free = LIMIT.saturating_sub(self.held.load(Relaxed));
        let per_check = EXCHANGES_PER_CHECK * self.heaviest.load(Relaxed);
        (free / per_check.max(1)).max(1)
    }

    /// Whether what is held leaves too little for a check with large replies.
    pub(super) fn is_short(&self) -> bool {
        self.held.load(Relaxed) > LIMIT / 4
    }
}

/// The weight of one exchange, which counts until this is dropped.
pub(super) struct Counted {
    memory: Arc<Memory>,
    weight: usize,
    body: Bytes,
}

impl Counted {
    pub(super) fn new(memory: &Arc<Memory>) -> Self {
        Self {
            memory: memory.clone(),
            weight: 0,
            body: Bytes::new(),
        }
    }

    /// Counts the exchange's new weight, and refuses it if the run has no room for that.
    pub(super) fn update(&mut self, weight: usize) -> Result<(), End> {
        let Memory { held, heaviest } = &*self.memory;
        heaviest.fetch_max(weight, Relaxed);
        let total = held.fetch_add(weight, Relaxed) + weight - self.weight;
        held.fetch_sub(self.weight, Relaxed);
        let has_grown = weight > self.weight.max(SMALL);
        self.weight = weight;
        if has_grown && total > LIMIT {
            return Err(End::OverLimit(format!(
                "it is too large to fit in the {} MiB that a run has for all replies at one time",
                LIMIT >> 20
            )));
        }
        Ok(())
    }

    /// Keeps counting for as long as a body, and so its exchange, lives.
    pub(super) fn attach_to(mut self, body: &mut Bytes) {
        self.body = std::mem::take(body);
        *body = Bytes::from_owner(self);
    }
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.memory.held.fetch_sub(self.weight, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_replies_count_while_they_live_and_leave_room_for_fewer_checks() {
        let memory = Arc::default();
        let (mut first, mut body) = (Counted::new(&memory), Bytes::new());
        first.update(SMALL).unwrap();
        assert!(memory.checks_that_fit() > 48);
        first.update(LIMIT).unwrap();
        first.attach_to(&mut body);
        assert_eq!(memory.checks_that_fit(), 1);
        assert!(Counted::new(&memory).update(SMALL).is_ok());
        assert!(Counted::new(&memory).update(SMALL + 1).is_err());
        assert!(memory.is_short());
        drop(body);
        assert!(!memory.is_short());
        assert!(Counted::new(&memory).update(LIMIT).is_ok());
    }
}
