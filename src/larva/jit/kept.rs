//! Optimized code in the build cache, so that a later run of the same program starts with it.

use larva_lowering::lazy::Wish;
use larva_lowering::low::{Data, DataPointer, Linkage, Section, Symbol};
use serde::{Deserialize, Serialize};

use super::Way;
use crate::cache::{Cache, Key, results};
use crate::inputs::Inputs;
use crate::plan::Plan;

/// Every run loads them all.
const MOST_BATCHES: usize = 256;

const SECTIONS: [Section; 3] = [Section::ReadOnly, Section::Writable, Section::GlobalRoots];

/// What LLVM has compiled at once.
pub struct Batch {
    pub object: Vec<u8>,
    /// All that it needs.
    pub data: Vec<Data>,
    pub entries: Vec<(Wish, Symbol)>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    object: &'a [u8],
    data: Vec<StoredData<'a>>,
    /// A function, a probe and a symbol.
    entries: Vec<(usize, usize, &'a str)>,
}

#[derive(Serialize, Deserialize)]
struct StoredData<'a> {
    symbol: &'a str,
    /// Its position in [`SECTIONS`].
    section: usize,
    alignment: u32,
    size: u64,
    bytes: &'a [u8],
    /// An offset, a target and an addend.
    pointers: Vec<(u32, &'a str, u32)>,
}

pub struct Kept {
    cache: Cache,
    /// Of the list of batches, if the cache is used.
    key: Option<Key>,
    batches: Vec<Key>,
}

impl Kept {
    pub fn new(cache: Cache, plan: &Plan, way: Way, inputs: &Inputs) -> Self {
        let key = match way {
            Way::Lazy(laziness) if laziness.tiers && cache.is_used() => {
                let settings = cache.key("optimized in memory").and((plan.code_settings(), laziness.threshold));
                Some(results::and_inputs(settings, inputs))
            }
            _ => None,
        };
        Self { cache, key, batches: Vec::new() }
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// Each stands by itself, so one that is gone is merely optimized again.
    pub fn recall(&mut self) -> Vec<Batch> {
        let listed: Vec<Key> = self.key.and_then(|key| self.cache.recall(key)).unwrap_or_default();
        let found = listed.into_iter().filter_map(|key| Some((key, decode(&self.cache.get(key)?)?)));
        let batches;
        (self.batches, batches) = found.unzip();
        batches
    }

    /// `None` if it is not to be kept.
    pub fn encode(&self, batch: &Batch) -> Option<Vec<u8>> {
        self.key.filter(|_| self.batches.len() < MOST_BATCHES)?;
        let data = batch.data.iter().map(|item| StoredData {
            symbol: &item.symbol,
            section: SECTIONS.iter().take_while(|&&it| it != item.section).count(),
            alignment: item.alignment,
            size: item.size,
            bytes: &item.bytes,
            pointers: item.pointers.iter().map(|it| (it.offset, &*it.target, it.addend)).collect(),
        });
        let entries = batch.entries.iter().map(|(wish, symbol)| (wish.function, wish.probe, &**symbol)).collect();
        postcard::to_allocvec(&Stored { object: &batch.object, data: data.collect(), entries }).ok()
    }

    pub fn add(&mut self, encoded: Option<Vec<u8>>) {
        let (Some(list), Some(bytes)) = (self.key, encoded) else { return };
        let key = *self.batches.push_mut(list.and_bytes(&bytes));
        self.cache.put(key, &bytes);
        self.cache.remember(list, &self.batches);
        self.cache.trim();
    }
}

fn decode(bytes: &[u8]) -> Option<Batch> {
    let Stored { object, data, entries } = postcard::from_bytes(bytes).ok()?;
    let pointer = |(offset, target, addend): (u32, &str, u32)| DataPointer { offset, target: target.into(), addend };
    let data = data.into_iter().map(|StoredData { symbol, section, alignment, size, bytes, pointers }| Data {
        symbol: symbol.into(),
        linkage: Linkage::Internal,
        section: SECTIONS[section],
        alignment,
        size,
        bytes: bytes.into(),
        pointers: pointers.into_iter().map(pointer).collect(),
    });
    let entries = entries.into_iter().map(|(function, probe, symbol)| (Wish { function, probe }, symbol.into()));
    Some(Batch { object: object.into(), data: data.collect(), entries: entries.collect() })
}
