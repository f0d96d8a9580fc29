
# Copyright (c) 2026, PostgreSQL Global Development Group

# Test pglzx.wal_update_delta: when delta records are written, and that they
# replay correctly on a standby and in crash recovery.
use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

if (!check_pg_config('#define USE_PGLZX 1'))
{
	plan skip_all => 'pglzx not supported by this build';
}

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf(
	'postgresql.conf', q{
autovacuum = off
checkpoint_timeout = 1h
wal_keep_size = 128MB
wal_consistency_checking = heapdelta
pglzx.wal_update_delta = on
});
$primary->start;
$primary->backup('backup');

# Replay must not depend on the setting.
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'pglzx.wal_update_delta = off');
$standby->start;

# Run some SQL, and return pg_waldump's lines for the delta records it wrote.
sub delta_records
{
	my ($sql) = @_;

	my $start = $primary->lsn('insert');
	$primary->safe_psql('postgres', $sql);
	my $end = $primary->lsn('insert');

	# Commit something more, so that all of the above is on disk.
	$primary->safe_psql('postgres', 'CREATE TABLE flush (); DROP TABLE flush');

	my ($stdout, $stderr) = run_command(
		[
			'pg_waldump',
			'--path' => $primary->data_dir,
			'--start' => $start,
			'--end' => $end,
			'--rmgr' => 'HeapDelta'
		]);
	die "pg_waldump failed: $stderr" if $stderr =~ /error:/;
	return split /\n/, $stdout;
}

# One page, with room for a good many versions of each of its two rows.
$primary->safe_psql(
	'postgres', q{
CREATE FUNCTION noise(seed int) RETURNS text LANGUAGE sql
  RETURN (SELECT string_agg(md5(seed || '/' || i), '') FROM generate_series(1, 4) i);
CREATE TABLE t (id int PRIMARY KEY, head text, body text, tail int);
INSERT INTO t SELECT i, 'head', noise(i), 0 FROM generate_series(1, 2) i;
});
my $both_ends = 'UPDATE t SET head = reverse(head), tail = tail + 1';

my @records = delta_records($both_ends);
is(scalar @records, 2, 'changes at both ends are logged as deltas');
like(
	$records[0],
	qr/^rmgr: HeapDelta .* desc: HOT_UPDATE .* delta(_len:)? \d\d?,/,
	'pg_waldump describes a delta record');

@records = delta_records('UPDATE t SET id = id + 2, tail = tail + 1');
is(scalar(grep { /desc: UPDATE / } @records), 2, 'non-HOT update');

is(delta_records("UPDATE t SET head = 'much longer', tail = tail + 1"),
	2, 'data shifted');
is(delta_records('UPDATE t SET head = NULL, tail = tail + 1'),
	2, 'null bitmap added');
is(delta_records("UPDATE t SET head = 'head', tail = tail + 1"),
	2, 'null bitmap removed');
is(delta_records("BEGIN; $both_ends; ROLLBACK"), 2, 'aborted update');

is(delta_records('UPDATE t SET tail = tail + 1'),
	0, 'no delta where a prefix does as well');
is(delta_records("SET pglzx.wal_update_delta = off; $both_ends"),
	0, 'no delta with the setting off');

# Set the hint bits beforehand, or the image would be taken for them.
my $checkpoint = 'SELECT FROM t; CHECKPOINT';
is(delta_records("$checkpoint; CREATE TABLE other (); $both_ends"),
	1, 'no delta along with a full-page image');

# Here the backend learns of the checkpoint only as it inserts the record.
@records = delta_records("$checkpoint; $both_ends");
is(scalar(grep { !/ delta(_len:)? \d/ } @records),
	1, 'a late full-page image replaces the delta');

is(delta_records("VACUUM t; $both_ends"), 2, 'update of an all-visible page');

# A run of failures makes the backend try less often, but not give up.
is( delta_records(
		q{
CREATE TABLE u (head int, body bytea, tail int) WITH (fillfactor = 20);
INSERT INTO u SELECT 0, sha512(int4send(i)), 0 FROM generate_series(1, 300) i;
UPDATE u SET body = sha512(body);
UPDATE u SET head = 1, tail = 1;
}),
	300,
	'no delta for new content, and none missed afterwards');

# A gain that only a search can find is taken up again too.
@records = delta_records(
	q{
CREATE TABLE v (body bytea) WITH (fillfactor = 20);
INSERT INTO v SELECT sha512(int4send(i)) FROM generate_series(1, 300) i;
UPDATE v SET body = sha512(body);
UPDATE v SET body = substr(body, 33) || substr(body, 1, 32);
});
ok(@records > 0 && @records < 300, 'searches are left out, and then resume');

# The new version of a row this wide has to go to another page.
is( delta_records(
		q{
CREATE TABLE wide (head int, body text, tail int);
ALTER TABLE wide ALTER body SET STORAGE PLAIN;
INSERT INTO wide VALUES (0, repeat(noise(0), 40), 0);
UPDATE wide SET head = 1, tail = 1;
}),
	0,
	'no delta across pages');

my $contents = 'SELECT ctid, * FROM t; SELECT ctid, * FROM u; TABLE v';
my $expected = $primary->safe_psql('postgres', $contents);

$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
is($standby->safe_psql('postgres', $contents),
	$expected, 'standby has the same rows');
$standby->stop;

$primary->stop('immediate');
$primary->append_conf('postgresql.conf', 'wal_level = logical');
$primary->start;
is($primary->safe_psql('postgres', $contents),
	$expected, 'crash recovery gives the same rows');

# Catalogs aren't logically logged, but must get no deltas either.
is( delta_records(
		qq{
$both_ends; $both_ends;
ALTER TABLE t ALTER tail SET STATISTICS 1;
ALTER TABLE t RENAME TO t2;
BEGIN;
UPDATE pg_class SET relname = 'x', relminmxid = '2' WHERE relname = 't2';
UPDATE pg_class SET relname = 'y', relminmxid = '3' WHERE relname = 'x';
ROLLBACK;
}),
	0,
	'no delta with wal_level = logical');

$primary->safe_psql('postgres', 'CREATE ROLE regress_plain');
my (undef, undef, $stderr) = $primary->psql('postgres',
	'SET ROLE regress_plain; SET pglzx.wal_update_delta = off');
like($stderr, qr/permission denied/, 'the setting needs privileges');

done_testing();
