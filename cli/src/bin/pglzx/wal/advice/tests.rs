//! The advice on tables of figures.

use super::*;
use pglzx::Level::{Balanced, Fast, Stock};
use rand::{Rng, SeedableRng, rngs::SmallRng};

const COLUMNS: [Method; 8] = [
    Off,
    Pglzx(Stock),
    Pglzx(Fast),
    Pglzx(Balanced),
    Columnar(Fast),
    Columnar(Balanced),
    Lz4,
    Zstd,
];
/// The WAL with each of [`COLUMNS`].
type Sizes = [u64; 8];

const PGBENCH: Sizes = [5480, 1520, 1600, 1370, 700, 620, 1630, 970];
/// lz4 writes 63% more than zstd. Counting a second of CPU as 50 MB, it won by saving 0.15 s.
const CLOSE_CALL: Sizes = [6000, 1500, 1600, 1370, 1300, 1200, 1630, 1000];
const RANDOM: Sizes = [1000, 999, 998, 997, 990, 985, 980, 970];
const ALIKE: Sizes = [2000, 1000, 1020, 990, 985, 980, 1030, 995];

/// The figures of WAL that `method` wrote.
fn figures(major: u8, method: Method, sizes: Sizes) -> Figures {
    let measured = COLUMNS.into_iter().zip(sizes).map(|(method, bytes)| Outcome { method, bytes });
    // Most images are plain, as when they are refused.
    let mut images = [500, 0, 0, 0, 0];
    images[match method {
        Off => 0,
        Pglz | Pglzx(_) => 1,
        Lz4 => 2,
        Zstd => 3,
        Columnar(_) => 4,
    }] += 100;
    let measured = measured.collect();
    let mut figures = Figures { major, wal_bytes: 0, images, image_share: 90.0, measured };
    figures.wal_bytes = figures.outcome(method).unwrap().bytes;
    figures
}

fn keep(setting: &str) -> String {
    format!("{setting}: keep it, since no change gains enough")
}

#[test]
fn on_the_server_as_it_is() {
    let chain = "If the server is built without zstd: lz4. If without lz4 too";
    for (major, method, sizes, expected) in [
        (18, Off, PGBENCH, format!("zstd: 82% less WAL than now. {chain}: pglz")),
        (
            15,
            Pglz,
            PGBENCH,
            format!("zstd: 36% less WAL than now, for less CPU. {chain}: keep pglz"),
        ),
        (
            16,
            Lz4,
            PGBENCH,
            "zstd: 40% less WAL than now. If the server is built without zstd: keep lz4".into(),
        ),
        (18, Zstd, CLOSE_CALL, keep("zstd")),
        (18, Columnar(Fast), PGBENCH, keep("pglz")),
        (18, Off, RANDOM, keep("off")),
        (18, Zstd, RANDOM, keep("zstd")),
        (18, Pglz, RANDOM, "off: the same WAL as now, for less CPU".into()),
        (18, Lz4, ALIKE, keep("lz4")),
        (18, Zstd, ALIKE, keep("zstd")),
        (18, Pglzx(Fast), ALIKE, keep("pglz")),
        (
            19,
            Pglz,
            ALIKE,
            "lz4: 3% more WAL than now, for less CPU. If the server is built without lz4: zstd. \
             If without zstd too: keep pglz"
                .into(),
        ),
        (14, Off, PGBENCH, "on: 72% less WAL than now".into()),
        (13, Pglz, PGBENCH, keep("on")),
    ] {
        let advice = figures(major, method, sizes).advise();
        assert_eq!(advice.as_it_is, format!("wal_compression = {expected}"));
    }
}

#[test]
fn with_pglzx() {
    let level = "pglzx.wal_compression_level";
    let columnar = format!("wal_compression = pglz, pglzx.wal_columnar = on, {level}");
    let standbys = "It needs the patched server. Stock PostgreSQL cannot replay that WAL, so first \
                    patch every standby, and wherever backups are restored";
    let stock = "Standbys can stay stock";
    let no_change = "no change is worth it. Its best";
    for (major, method, sizes, expected) in [
        (18, Off, PGBENCH, format!("{columnar} = balanced: 36% less WAL than zstd. {standbys}")),
        (
            15,
            Zstd,
            [5000, 1500, 1600, 1400, 700, 680, 1600, 1000],
            format!("{columnar} = fast: 30% less WAL than now. {standbys}"),
        ),
        (
            18,
            Columnar(Fast),
            PGBENCH,
            format!("{columnar} = balanced: 11% less WAL than now. {standbys}"),
        ),
        (
            18,
            Lz4,
            [5000, 1000, 1100, 900, 890, 880, 1000, 990],
            format!(
                "wal_compression = pglz, {level} = balanced: 10% less WAL than now. It needs the \
                 patched server. {stock}"
            ),
        ),
        (
            18,
            Columnar(Fast),
            [5000, 1000, 1100, 900, 1010, 950, 1200, 990],
            format!(
                "wal_compression = pglz, pglzx.wal_columnar = off, {level} = balanced: 11% less \
                 WAL than now. It needs the patched server. {stock}"
            ),
        ),
        (
            18,
            Pglz,
            [5000, 1000, 1100, 990, 980, 970, 1200, 1150],
            format!(
                "wal_compression = pglz: the same WAL as now, for less CPU. It needs the drop-in. \
                 {stock}"
            ),
        ),
        (
            18,
            Zstd,
            CLOSE_CALL,
            format!("{no_change}, columnar-balanced, writes 20% more WAL than now"),
        ),
        (18, Off, RANDOM, format!("{no_change}, stock, writes the same WAL as now")),
        (99, Off, PGBENCH, format!("{no_change}, stock, writes 57% more WAL than zstd")),
        (14, Off, PGBENCH, "none: it needs PostgreSQL 15 or later".into()),
    ] {
        assert_eq!(figures(major, method, sizes).advise().with_pglzx, expected);
    }
}

#[test]
fn cpu_is_no_reason_to_change_where_images_are_rare() {
    let sizes = [1040, 1000, 1002, 999, 995, 994, 1003, 996];
    let advice = Figures { image_share: 6.0, ..figures(18, Pglz, sizes) }.advise();
    assert_eq!(advice.as_it_is, format!("wal_compression = {}", keep("pglz")));
    assert!(advice.with_pglzx.starts_with("no change"));
}

#[test]
fn one_session_with_lz4_proves_the_build_but_is_not_the_setting() {
    let figures =
        Figures { images: [990, 0, 10, 0, 0], wal_bytes: 1990, ..figures(18, Off, ALIKE) };
    assert_eq!(figures.method_in_use(), Off);
    assert_eq!(figures.advise().as_it_is, "wal_compression = lz4: 48% less WAL than now");
}

#[test]
fn a_few_images_get_no_advice() {
    let advice = Figures { images: [9, 0, 0, 0, 0], ..figures(18, Off, PGBENCH) }.advise();
    for line in [advice.as_it_is, advice.with_pglzx] {
        assert!(line.starts_with("none: this WAL has 9 page images"), "{line}");
    }
}

#[test]
fn advice_never_buys_cpu_dearly_and_stays_put_once_it_is_taken() {
    let rng = &mut SmallRng::seed_from_u64(1);
    for _ in 0..5000 {
        let least = rng.random_range(100_000..1_000_000);
        let mut sizes: Sizes = std::array::from_fn(|_| rng.random_range(least..1_000_000));
        sizes[0] = 1_000_000;
        let (major, method) = (rng.random_range(13..20), rule::STOCK[rng.random_range(0..4)]);
        let before = figures(major, method, sizes);
        let now = before.outcome(method).unwrap();
        let choice = before.stock_choice(now, &[]).unwrap();
        if choice != now {
            let limit = if method == Pglz { 1.10 } else { 1.0 / 1.05 };
            assert!(choice.bytes as f64 <= now.bytes as f64 * limit, "{method:?} {sizes:?}");
        }
        let after = figures(major, choice.method, sizes).advise().as_it_is;
        assert!(after.contains("keep it"), "{method:?} {sizes:?}: {after}");
        let advice = before.advise().as_it_is;
        assert!(!advice.contains("pglzx") && (major < 15 || !advice.contains("= on")), "{advice}");
    }
}

#[test]
fn patches_are_advised_exactly_where_they_exist() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../postgres/patches/0001-pglzx-compression");
    let has_patch = |major: &u8| std::fs::exists(format!("{folder}/{major}.diff")).unwrap();
    assert_eq!((13..30).filter(has_patch).collect::<Vec<_>>(), PATCHED_MAJORS);
}
