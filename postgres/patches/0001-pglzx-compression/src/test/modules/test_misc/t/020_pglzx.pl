
# Copyright (c) 2026, PostgreSQL Global Development Group

# Check that the pglzx compression levels apply where they should, and
# nowhere else.

use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

if (!check_pg_config('#define USE_PGLZX 1'))
{
	plan skip_all => 'pglzx not supported by this build';
}

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
autovacuum = off
wal_compression = pglz
wal_level = replica
});
$node->start;

sub query
{
	return $node->safe_psql('postgres', shift);
}

sub error_of
{
	my (undef, undef, $stderr) = $node->psql('postgres', shift);
	return $stderr;
}

# noise() is a reproducible string over the given number of letters.  The
# fewer there are, the better it compresses.
query(
	q{
CREATE ROLE regress_user;
CREATE FUNCTION noise(letters int, len int) RETURNS text LANGUAGE sql
  RETURN (SELECT string_agg(chr(97 + abs(hashint4(i) % letters)), '' ORDER BY i)
          FROM generate_series(1, len) i);
});

# The settings
is(query('SHOW pglzx.wal_compression_level'), 'balanced', 'WAL default');
is(query('SHOW pglzx.toast_compression_level'), 'stock', 'TOAST default');
like(
	error_of('SET pglzx.wal_compression_level = max'),
	qr/Available values: stock, fast, balanced\./,
	'max is refused for WAL');
foreach my $kind (qw(wal toast))
{
	like(
		error_of(
			"SET ROLE regress_user; SET pglzx.${kind}_compression_level = fast"
		),
		qr/permission denied to set parameter/,
		"$kind level needs a privilege");
}

# What each TOAST level does to a table, an index and a catalog
my (%table, %index, %catalog);
foreach my $level (qw(stock fast balanced max))
{
	my $set = "SET pglzx.toast_compression_level = $level;";

	query(
		"$set CREATE TABLE long_$level AS
		 SELECT n, noise(n, 6000) AS v FROM generate_series(2, 16) n");
	is( query(
			"SELECT count(*) FROM long_$level
			 WHERE v = noise(n, 6000) AND substr(v, 1, 99) = noise(n, 99)"),
		'15',
		"values written at $level read back");
	$table{$level} = query(
		"SELECT sum(pg_column_size(v)), count(pg_column_compression(v))
		 FROM long_$level");

	# These keys are too short for the table to compress, but not for the
	# index.  An index-only scan returns them as the index holds them.
	$index{$level} = query(
		"$set CREATE TABLE keys_$level (k text PRIMARY KEY);
		 INSERT INTO keys_$level SELECT noise(n, 1500) FROM generate_series(2, 4) n;
		 SET enable_seqscan = off; SET enable_bitmapscan = off;
		 SELECT sum(pg_column_size(k)), count(pg_column_compression(k))
		 FROM keys_$level WHERE k > ''");

	# VACUUM FULL tries again to compress the values that were refused.
	$catalog{$level} = query(
		"$set SELECT format('CREATE TABLE noted_${level}_%s ()', n),
		             format('COMMENT ON TABLE noted_${level}_%s IS %L', n, v)
		      FROM long_$level \\gexec
		 VACUUM FULL pg_description;
		 SELECT sum(pg_column_size(description)),
		        count(pg_column_compression(description))
		 FROM pg_description JOIN pg_class ON oid = objoid
		 WHERE relname ~ '^noted_$level'");
}

my ($stock_size, $stock_count) = split /\|/, $table{stock};
my ($max_size, $max_count) = split /\|/, $table{max};
cmp_ok($max_size, '<', $stock_size, 'max makes table values smaller');
cmp_ok($max_count, '>', $stock_count, 'max compresses what stock refuses');
like($index{stock}, qr/\|3$/, 'index keys are compressed');
foreach my $level (qw(fast balanced max))
{
	isnt($table{$level}, $table{stock}, "tables use $level");
	is($index{$level}, $index{stock}, "indexes ignore $level");
	is($catalog{$level}, $table{stock}, "catalogs ignore $level");
}

# A column stays at stock if an index might hold its values as they are, also
# when the table is rewritten.
my $value = 'noise(3, 3000)';
my $stock_value = query(
	"CREATE TABLE one AS SELECT $value AS v; SELECT pg_column_size(v) FROM one"
);
foreach my $case (
	[ '(n)', 'max' ],
	[ '(v)', 'stock' ],
	[ '(n) INCLUDE (v)', 'stock' ],
	[ '(n) WHERE v IS NULL', 'max' ],
	[ '(length(v), coalesce(w, \'\'))', 'max' ],
	[ '(length(v), coalesce(v, \'\'))', 'stock' ],
	[ '((v::varchar))', 'stock' ],
	[ '((ROW(v)::one))', 'stock' ],
	[ 'USING brin (v)', 'stock' ],
	[ 'USING hash (v)', 'max' ],
	[ 'USING gin (string_to_array(v, \'a\'))', 'max' ])
{
	my ($index, $expected) = @$case;
	my $level = "SELECT CASE WHEN pg_column_size(v) = $stock_value THEN 'stock'
				 WHEN pg_column_size(v) < $stock_value THEN 'max' END FROM t";

	is( query(
			"BEGIN; SET pglzx.toast_compression_level = max;
			 CREATE TABLE t (n int, v text, w text); CREATE INDEX ON t $index;
			 INSERT INTO t VALUES (1, $value); $level;
			 ALTER TABLE t ALTER v TYPE text USING v || ''; $level; ROLLBACK"),
		"$expected\n$expected",
		"level with an index on $index");
}
is( query(
		"SET pglzx.toast_compression_level = max;
		 CREATE TABLE t (v text); CREATE INDEX ON t ((t));
		 INSERT INTO t VALUES ($value); SELECT pg_column_size(v) FROM t"),
	$stock_value,
	'level with an index on the whole row');

# Page images written at each level are replayed after a crash.
my %wal_bytes;
foreach my $level (qw(stock fast balanced))
{
	query(
		"CREATE TABLE pages_$level WITH (fillfactor = 90) AS
		 SELECT i, 0 AS n, md5(i::text) AS v FROM generate_series(0, 9999) i;
		 VACUUM pages_$level; CHECKPOINT");
	$wal_bytes{$level} = query(
		"SET pglzx.wal_compression_level = $level;
		 SELECT pg_current_wal_insert_lsn() AS start \\gset
		 UPDATE pages_$level SET n = 1 WHERE i % 50 = 0;
		 SELECT pg_current_wal_insert_lsn() - :'start'");
	$node->stop('immediate');
	$node->start;
	is( query(
			"SELECT count(*), sum(n) FROM pages_$level WHERE v = md5(i::text)"
		),
		'10000|200',
		"page images written at $level are replayed");
}
foreach my $level (qw(fast balanced))
{
	# Allow for the odd record written in the background.
	cmp_ok(abs($wal_bytes{$level} - $wal_bytes{stock}),
		'>', 500, "page images use $level");
}

$node->stop;

done_testing();
