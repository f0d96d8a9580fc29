//! Generated data of the kinds that PostgreSQL compresses, for `pglzx bench` without a file.

use super::BLOCK;

/// The size of each sample.
const BLOCKS: u32 = 256;
const PAGE_HEADER: usize = 24;
const WORDS: &str = "the of and to in order account payment was for is customer shipped on with \
    delivery not invoice by address that refund from warehouse has been pending at requested \
    number will item after confirmed please support return before tracking balance credit within \
    days business replacement damaged received package contact billing updated cancelled express";

/// Each sample's name and bytes. They are the same on every run.
pub fn all() -> [(&'static str, Vec<u8>); 3] {
    let mut random = Random { state: 1, words: WORDS.split(' ').collect() };
    [
        ("generated heap pages", pages(|id| heap_row(id, &mut random))),
        ("generated index pages", pages(|id| index_entry(id, &mut random))),
        ("generated JSON documents", documents(&mut random)),
    ]
}

/// A linear congruential generator: fixed here so that sizes compare between releases.
struct Random {
    state: u64,
    words: Vec<&'static str>,
}

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.state >> 32) * u64::from(bound)) >> 32) as u32
    }

    /// A few words, the early ones of the list more often.
    fn sentence(&mut self) -> String {
        let words = (0..3 + self.below(10)).map(|_| {
            let bound = 1 + self.below(self.words.len() as u32);
            let index = self.below(bound) as usize;
            self.words[index]
        });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// Full slotted pages: line pointers grow from the front, and items from the back.
fn pages(mut item: impl FnMut(u32) -> Vec<u8>) -> Vec<u8> {
    let mut items = (0..).map(&mut item);
    let fill = |number: u32| {
        let mut page = [0; BLOCK];
        let (mut lower, mut upper) = (PAGE_HEADER, BLOCK);
        for item in items.by_ref() {
            let room = item.len().next_multiple_of(8);
            if lower + 4 + room > upper {
                break;
            }
            upper -= room;
            page[upper..][..item.len()].copy_from_slice(&item);
            let pointer = (upper | 1 << 15 | item.len() << 17) as u32;
            page[lower..][..4].copy_from_slice(&pointer.to_le_bytes());
            lower += 4;
        }
        page[4..8].copy_from_slice(&(number * 9416).to_le_bytes());
        let bounds = [lower, upper, BLOCK, BLOCK | 4].map(|field| (field as u16).to_le_bytes());
        page[12..20].copy_from_slice(bounds.as_flattened());
        page
    };
    (0..BLOCKS).flat_map(fill).collect()
}

/// A tuple header, then an id, a customer, a timestamp, an amount and a note.
fn heap_row(id: u32, random: &mut Random) -> Vec<u8> {
    let header = [1000 + id / 4, 0, 0, (id / 80) << 16, (id % 80 + 1) | 5 << 16, 0x0018_0902];
    let time = 0x1000_0000 + id * 50_000 + random.below(50_000);
    let columns = [id, random.below(5000), time, 0x0002_e000, random.below(20_000)];
    let mut row: Vec<u8> = header.into_iter().chain(columns).flat_map(u32::to_le_bytes).collect();
    let note = random.sentence();
    row.push((note.len() as u8 + 1) << 1 | 1);
    row.extend(note.bytes());
    row
}

/// A pointer to a row, the entry's length and a rising key.
fn index_entry(id: u32, random: &mut Random) -> Vec<u8> {
    let row = id + random.below(40);
    let words = [(row / 80) << 16, (row % 80 + 1) | 16 << 16, id, 0];
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn documents(random: &mut Random) -> Vec<u8> {
    let len = BLOCKS as usize * BLOCK;
    let mut text = String::new();
    while text.len() < len {
        text += &format!(
            "{{\"id\": \"{:08x}\", \"status\": \"{}\", \"created\": \"2024-{:02}-{:02}\", \
             \"total\": {}.{:02}, \"items\": [{{\"sku\": {}, \"quantity\": {}}}], \
             \"note\": \"{}\"}}\n",
            random.below(u32::MAX),
            ["open", "paid", "shipped", "returned"][random.below(4) as usize],
            1 + random.below(12),
            1 + random.below(28),
            random.below(500),
            random.below(100),
            random.below(100_000),
            1 + random.below(5),
            random.sentence(),
        );
    }
    text.truncate(len);
    text.into_bytes()
}
