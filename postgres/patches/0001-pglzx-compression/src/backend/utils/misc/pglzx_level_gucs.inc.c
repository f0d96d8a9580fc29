/* Entries of ConfigureNamesEnum[], included in its initializer. */
#ifdef USE_PGLZX

	/*
	 * These names are qualified so that a server built without pglzx still
	 * starts when it finds them in its configuration files.
	 */
	{
		{"pglzx.toast_compression_level", PGC_SUSET, CLIENT_CONN_STATEMENT,
			gettext_noop("Sets the level at which table values are compressed with pglz."),
			NULL,
			GUC_NOT_IN_SAMPLE
		},
		&pglzx_toast_compression_level,
		PGLZ_LEVEL_STOCK, pglzx_toast_level_options,
		NULL, NULL, NULL
	},

	{
		{"pglzx.wal_compression_level", PGC_SUSET, WAL_SETTINGS,
			gettext_noop("Sets the level at which full-page writes are compressed with pglz."),
			NULL,
			GUC_NOT_IN_SAMPLE
		},
		&pglzx_wal_compression_level,
		PGLZ_LEVEL_BALANCED, pglzx_wal_level_options,
		NULL, NULL, NULL
	},
#endif
