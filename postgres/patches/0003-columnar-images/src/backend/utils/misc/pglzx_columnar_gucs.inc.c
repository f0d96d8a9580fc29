/* An entry of ConfigureNamesBool[], included in its initializer. */
#ifdef USE_PGLZX
	{
		{"pglzx.wal_columnar", PGC_SUSET, WAL_SETTINGS,
			gettext_noop("Compresses full-page writes by columns when wal_compression is pglz."),
			gettext_noop("A server built without this feature cannot replay such WAL."),
			GUC_NOT_IN_SAMPLE
		},
		&pglzx_wal_columnar,
		false,
		NULL, NULL, NULL
	},
#endif
