PRAGMA application_id = 1330659912;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE acceptances (
  series INTEGER NOT NULL REFERENCES series,
  began INTEGER NOT NULL REFERENCES sweeps,
  through INTEGER NOT NULL REFERENCES sweeps,
  ratio REAL,
  accepted TEXT NOT NULL,
  note TEXT NOT NULL
);
CREATE TABLE entries (
  sweep INTEGER NOT NULL REFERENCES sweeps,
  series INTEGER NOT NULL REFERENCES series,
  status TEXT NOT NULL,
  time_ns REAL,
  low_ns REAL,
  high_ns REAL,
  pace_ns REAL,
  flags TEXT,
  reason TEXT,
  trips INTEGER,
  PRIMARY KEY (sweep, series)
) WITHOUT ROWID;
INSERT INTO "entries" VALUES(1,1,'ok',44.265625,3.87498039568735797022e-02,5.05665927709306852215e+04,0.92515624,'few-calls noisy',NULL,NULL);
INSERT INTO "entries" VALUES(1,2,'ok',40.715625,3.33394036403092175468e-01,4.97238084107868507982e+03,0.908597671,'few-calls noisy',NULL,NULL);
INSERT INTO "entries" VALUES(2,1,'ok',37.315625,3.51032275118921613388e-02,3.96674598843907733683e+04,0.859972625,'few-calls noisy',NULL,0);
INSERT INTO "entries" VALUES(3,3,'ok',108.65625,6.41010588672911,1.84180743230855568978e+03,0.860015594,'few-calls noisy',NULL,NULL);
INSERT INTO "entries" VALUES(3,4,'ok',11.765625,2.18642743203581318978e-01,6.33132980369400911492e+02,0.860015594,'few-calls finite-only noisy',NULL,NULL);
CREATE TABLE series (
  number INTEGER PRIMARY KEY,
  machine TEXT NOT NULL,
  id TEXT NOT NULL,
  backend TEXT NOT NULL,
  op TEXT NOT NULL,
  dtype TEXT NOT NULL,
  device TEXT NOT NULL,
  pass TEXT NOT NULL,
  tags TEXT NOT NULL,
  as_of TEXT NOT NULL,
  UNIQUE (machine, id, backend)
);
INSERT INTO "series" VALUES(1,'test-cpu','abs/8/f32/cpu','eigen','abs','f32','cpu','forward','[]','2027-01-02T10:05:30Z');
INSERT INTO "series" VALUES(2,'test-cpu','neg/8/f32/cpu','eigen','neg','f32','cpu','forward','[]','2027-01-02T10:05:28Z');
INSERT INTO "series" VALUES(3,'test-cpu','relu/8/f32/cpu','eigen','relu','f32','cpu','forward','[]','2027-01-02T10:05:30Z');
INSERT INTO "series" VALUES(4,'test-cpu','relu/8/f32/cpu','mine','relu','f32','cpu','forward','[]','2027-01-02T10:05:30Z');
CREATE TABLE sweeps (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  machine TEXT NOT NULL,
  started TEXT NOT NULL,
  label TEXT NOT NULL,
  context TEXT NOT NULL
);
INSERT INTO "sweeps" VALUES(1,'test-cpu','2027-01-02T10:05:28Z','first','{"machine":"test-cpu","started":"2027-01-02T10:05:28Z","opbench":"0.1.0","cpu":{"architecture":"x86_64","boost":false,"clock_source":"tsc","governor":null,"home_cpus":null,"instruction_sets":"fma sse4_2 avx f16c avx2","kernel":"7.3.0-fc-v793","l1_bytes":32768,"l2_bytes":524288,"last_level_bytes":33554432,"model":"AMD EPYC","model_numbers":"25-1","smt":false,"usable_cpus":2,"virtual":true},"gpu":{},"build":{"compiler":"GNU 12.2.0","flags":"Release: -O3 -DNDEBUG","glibc":"2.36","libraries":"yaml-cpp 0.7.0, nlohmann-json 3.11.2, fmt 9.1.0","ops_hash":"c34fc92151720479"},"backends":{"eigen":{"compiler":"12.2.0","eigen":"3.4.0","flags":"-O3 -DNDEBUG -march=native -fno-math-errno -fschedule-insns","hash":"9908209a7b681c0e","highway":"1.0.3","instruction_set":"AVX SSE, SSE2, SSE3, SSSE3, SSE4.1, SSE4.2","libc":"glibc 2.36","version":"0.1.0"}},"settings":{"budget_s":null,"iterations":2,"memory_limit_bytes":null,"min_time_s":0.001,"ordinal":0,"precision":0.01,"profile":false,"quick":false,"rounds":2,"seed":1,"spread_s":0.0,"strict":false,"timeout_s":60.0,"warmup":null},"scope":{"specs":["model.yaml"]}}');
INSERT INTO "sweeps" VALUES(2,'test-cpu','2027-01-02T10:05:30Z','second','{"machine":"test-cpu","started":"2027-01-02T10:05:30Z","opbench":"0.1.0","cpu":{"architecture":"x86_64","boost":false,"clock_source":"tsc","governor":null,"home_cpus":null,"instruction_sets":"fma sse4_2 avx f16c avx2","kernel":"7.3.0-fc-v793","l1_bytes":32768,"l2_bytes":524288,"last_level_bytes":33554432,"model":"AMD EPYC","model_numbers":"25-1","smt":false,"usable_cpus":2,"virtual":true},"gpu":{},"build":{"compiler":"GNU 12.2.0","flags":"Release: -O3 -DNDEBUG","glibc":"2.36","libraries":"yaml-cpp 0.7.0, nlohmann-json 3.11.2, fmt 9.1.0","ops_hash":"c34fc92151720479"},"backends":{"eigen":{"compiler":"12.2.0","eigen":"3.4.0","flags":"-O3 -DNDEBUG -march=native -fno-math-errno -fschedule-insns","hash":"9908209a7b681c0e","highway":"1.0.3","instruction_set":"AVX SSE, SSE2, SSE3, SSSE3, SSE4.1, SSE4.2","libc":"glibc 2.36","version":"0.1.0"}},"settings":{"budget_s":null,"iterations":2,"memory_limit_bytes":null,"min_time_s":0.001,"ordinal":0,"precision":0.01,"profile":false,"quick":false,"rounds":2,"seed":1,"spread_s":0.0,"strict":false,"timeout_s":60.0,"warmup":null},"baseline":{"name":"baseline.json","started":"2027-01-02T10:05:28Z","max_slowdown":100.0,"shifts":[{"backend":"eigen","cases":1,"median":0.8429932933286268,"pace":0.929543161542098,"removed":0.929543161542098}],"differences":[]},"scope":{"specs":["model.yaml"]}}');
INSERT INTO "sweeps" VALUES(3,'test-cpu','2027-01-02T10:05:30Z','third','{"machine":"test-cpu","started":"2027-01-02T10:05:30Z","opbench":"0.1.0","cpu":{"architecture":"x86_64","boost":false,"clock_source":"tsc","governor":null,"home_cpus":null,"instruction_sets":"fma sse4_2 avx f16c avx2","kernel":"7.3.0-fc-v793","l1_bytes":32768,"l2_bytes":524288,"last_level_bytes":33554432,"model":"AMD EPYC","model_numbers":"25-1","smt":false,"usable_cpus":2,"virtual":true},"gpu":{},"build":{"compiler":"GNU 12.2.0","flags":"Release: -O3 -DNDEBUG","glibc":"2.36","libraries":"yaml-cpp 0.7.0, nlohmann-json 3.11.2, fmt 9.1.0","ops_hash":"c34fc92151720479"},"backends":{"eigen":{"compiler":"12.2.0","eigen":"3.4.0","flags":"-O3 -DNDEBUG -march=native -fno-math-errno -fschedule-insns","hash":"9908209a7b681c0e","highway":"1.0.3","instruction_set":"AVX SSE, SSE2, SSE3, SSSE3, SSE4.1, SSE4.2","libc":"glibc 2.36","version":"0.1.0"},"mine":{"compiler":"12.2.0","hash":"c06581b15771520f","plugin":"/plugins/relu.so","version":""}},"settings":{"budget_s":null,"iterations":2,"max_slowdown":100.0,"memory_limit_bytes":null,"min_time_s":0.001,"narrowed":true,"ordinal":0,"precision":0.01,"profile":false,"quick":false,"rounds":2,"seed":1,"shard":"1/2","shard_backends":"eigen,mine","shard_devices":"","shard_entries":2,"shard_max_slowdown":100.0,"shard_sweep":"802b28b722eca143","spread_s":0.0,"strict":false,"timeout_s":60.0,"warmup":null},"scope":{"backend":["eigen","mine"],"op":["relu"],"specs":["model.yaml"]}}');
CREATE INDEX sweeps_by_start ON sweeps (machine, started);
CREATE INDEX acceptances_by_series ON acceptances (series);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sweeps',3);
COMMIT;
