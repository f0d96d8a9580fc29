
# Copyright (c) 2026, PostgreSQL Global Development Group

# Test pglzx.wal_columnar: when columnar images are written, and that crash
# recovery restores pages from them.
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
$node->init(no_data_checksums => 1);
$node->append_conf(
	'postgresql.conf', q{
autovacuum = off
checkpoint_timeout = 1h
wal_compression = pglz
wal_level = replica
});
$node->start;

sub query
{
	return $node->safe_psql('postgres', shift);
}

# Run some SQL after a checkpoint, and return pg_waldump's lines for the images
# of a table that it wrote.
sub images
{
	my ($table, $sql) = @_;

	query('CHECKPOINT');
	my $start = $node->lsn('insert');
	query($sql);
	my $end = $node->lsn('insert');

	# Commit something more, so that all of the above is on disk.
	query('CREATE TABLE flush (); DROP TABLE flush');

	my ($stdout, $stderr) = run_command(
		[
			'pg_waldump', '--bkp-details',
			'--path' => $node->data_dir,
			'--start' => $start,
			'--end' => $end
		]);
	die "pg_waldump failed: $stderr" if $stderr =~ /error:/;
	my $file = query("SELECT pg_relation_filenode('$table')");
	return grep { m{/$file fork main .*\(FPW\)} } split /\n/, $stdout;
}

# Change each page of a new table under some settings.  Return the images'
# methods, and the bytes that compression saved.
my $tables = 0;

sub methods_under
{
	my ($settings) = @_;
	my $table = 't' . ++$tables;

	query(
		"CREATE TABLE $table WITH (fillfactor = 90) AS
		 SELECT i, 0 AS n, md5(i::text) AS v FROM generate_series(0, 1999) i");
	my (%methods, $saved);
	foreach (
		images($table, "$settings; UPDATE $table SET n = 1 WHERE i % 50 = 0"))
	{
		$methods{ /method: (.*)/ ? $1 : 'none' } = 1;
		$saved += /saved: (\d+)/ ? $1 : 0;
	}
	return (join(', ', sort keys %methods), $saved);
}

my $on = 'SET pglzx.wal_columnar = on';

my ($methods, $plain_saved) = methods_under('');
is($methods, 'pglz', 'no columnar images by default');
($methods) = methods_under("$on; SET wal_compression = off");
is($methods, 'none', 'nor without wal_compression');

# The setting is off during each recovery.
foreach my $level (qw(stock fast balanced))
{
	my ($methods, $saved) =
	  methods_under("$on; SET pglzx.wal_compression_level = $level");
	is($methods, 'pglz columnar', "images are columnar at $level");
	cmp_ok($saved, '>', $plain_saved, "they are smaller than pglz at $level");

	$node->stop('immediate');
	$node->start;
	is(query("SELECT count(*), sum(n) FROM t$tables WHERE v = md5(i::text)"),
		'2000|40', "images written at $level are replayed");
}

# A page of noise must not become an image that is longer than the page.  The
# headers of a real page always shrink a little, so write a file that is noise
# but for the page's flags and offsets, and have it logged by moving it.
query(
	q{
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE regress_elsewhere LOCATION '';
CREATE TABLE noise ();
SELECT lo_from_bytea(1, overlay(string_agg(sha512(int4send(i)), '')
                                PLACING '\x0000020202020808' FROM 11))
  FROM generate_series(1, current_setting('block_size')::int / 64) i;
SELECT lo_export(1, pg_relation_filepath('noise'));
});
my @images =
  images('noise', "$on; ALTER TABLE noise SET TABLESPACE regress_elsewhere");
is(scalar @images, 1, 'a page of noise has an image');
unlike($images[0], qr/method:/, 'it is stored as it is');
query('CREATE TABLE later AS SELECT 1');
$node->stop('immediate');
$node->start;
is(query('TABLE later'), '1', 'recovery goes on past it');

query('CREATE ROLE regress_plain');
my (undef, undef, $stderr) =
  $node->psql('postgres', "SET ROLE regress_plain; $on");
like($stderr, qr/permission denied/, 'the setting needs privileges');

done_testing();
