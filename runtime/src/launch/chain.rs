//! A list that only grows, and is read without a lock.

use std::sync::OnceLock;

/// Values by key, for a handful of keys. A value never moves.
pub struct Chain<K, V>(OnceLock<Box<Link<K, V>>>);

struct Link<K, V> {
    key: K,
    value: V,
    rest: Chain<K, V>,
}

impl<K: Copy + PartialEq, V> Chain<K, V> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The value of `key`. `make` runs once for each key, however many threads race.
    #[inline]
    pub fn get_or_insert(&self, key: K, make: impl Fn() -> V) -> &V {
        let mut chain = self;
        loop {
            let link = chain.0.get_or_init(|| {
                Box::new(Link {
                    key,
                    value: make(),
                    rest: Self::new(),
                })
            });
            if link.key == key {
                return &link.value;
            }
            chain = &link.rest;
        }
    }
}
