CREATE EXTENSION pglzx;
ALTER DATABASE :"DBNAME" SET default_toast_compression = pglz;

-- The data comes from hashes, so it is the same in every run.
CREATE FUNCTION pick(seed int, i int, n int) RETURNS int IMMUTABLE
RETURN (hashint8(seed::int8 * 1000003 + i) & 2147483647) % n;

CREATE FUNCTION word(seed int, i int) RETURNS text IMMUTABLE
RETURN ('{the,of,a,table,row,index,is,stored,in,page,when,server,writes,value,to,and,log,
          checkpoint,vacuum,column,query,plan,with,every,not,transaction,commits,disk,reads,
          from,buffer,lock}'::text[])[1 + pick(seed, i, 32)];

CREATE FUNCTION prose(seed int, words int) RETURNS text IMMUTABLE
RETURN (SELECT string_agg(word(seed, i), ' ') FROM generate_series(1, words) i);

CREATE FUNCTION noise(seed int, bytes int) RETURNS bytea IMMUTABLE
RETURN (SELECT substr(string_agg(sha512(int4send(seed) || int4send(i)), ''), 1, bytes)
        FROM generate_series(0, bytes / 64) i);

-- What pglzx_estimate says of a column, beside what an UPDATE then stores.
CREATE FUNCTION forecast(rel regclass, col name, min_size int = 2000, sample_size int = 2000,
                         max_pages int = 65536)
RETURNS TABLE (method text, estimated bigint, stored bigint, sampled bigint)
LANGUAGE plpgsql AS $$
BEGIN
  FOR method, estimated, sampled IN
    SELECT e.method, e.bytes, e.sampled
    FROM pglzx_estimate(rel, min_size, sample_size, max_pages) e WHERE e.column_name = col
  LOOP
    BEGIN
      IF method <> 'current' THEN
        EXECUTE format('UPDATE %s SET %2$I = pglzx_recompress(%2$I, $1, $2)', rel, col)
          USING method, min_size;
      END IF;
      EXECUTE format('SELECT sum(pg_column_size(%I)) FROM %s', col, rel) INTO stored;
      RAISE transaction_rollback;
    EXCEPTION WHEN transaction_rollback THEN
      RETURN NEXT;
    END;
  END LOOP;
END $$;

-- The bytes of a table's external values, whatever OIDs they were given.
CREATE FUNCTION toast_digest(rel regclass, OUT digest text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SELECT md5(string_agg(chunk_data, '''' ORDER BY chunk_id, chunk_seq)) FROM %s',
                 (SELECT reltoastrelid::regclass FROM pg_class WHERE oid = rel))
    INTO digest;
END $$;
