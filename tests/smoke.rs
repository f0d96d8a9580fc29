//! Level `stock` and the decoder against PostgreSQL.
use pglzx::{Compressor, Level, Strategy};
use pglzx_testkit::oracle;
use rand::{Rng, SeedableRng, rngs::SmallRng};

#[test]
fn stock_gives_postgresqls_bytes() {
    let mut rng = SmallRng::seed_from_u64(1);
    for _ in 0..2000 {
        let letters = rng.random_range(1..40);
        let src: Vec<u8> =
            (0..rng.random_range(0..6000)).map(|_| 120 + rng.random_range(0..letters)).collect();
        let strategy = Strategy { first_success_by: rng.random_range(0..200), ..Strategy::ALWAYS };
        let ours = Compressor::new(Level::Stock).strategy(strategy).compress(&src).ok();
        assert_eq!(ours, oracle::compress(&src, &strategy));
        if let Some(stream) = ours {
            assert_eq!(pglzx::decompress(&stream, src.len()).unwrap(), src);
        }
    }
}
