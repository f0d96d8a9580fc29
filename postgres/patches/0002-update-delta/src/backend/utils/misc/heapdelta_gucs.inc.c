/* An entry of ConfigureNamesBool[], included in its initializer. */
#ifdef USE_PGLZX
	{
		{"pglzx.wal_update_delta", PGC_SUSET, WAL_SETTINGS,
			gettext_noop("Writes an updated row to WAL as its difference from the old row."),
			gettext_noop("A server built without this feature cannot replay such WAL."),
			GUC_NOT_IN_SAMPLE
		},
		&pglzx_wal_update_delta,
		false,
		NULL, NULL, NULL
	},
#endif
