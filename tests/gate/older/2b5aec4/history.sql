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
INSERT INTO "entries" VALUES(1,1,'ok',1131.9046875,9.0684984415864880701e+02,1.41281186718749813733e+03,9.25230496000000068868e-01,'few-calls noisy',NULL,NULL);
INSERT INTO "entries" VALUES(1,2,'ok',1079.4046875,9.75971768306340095502e+02,1.19379936718749831921e+03,0.924847675,'few-calls noisy',NULL,NULL);
INSERT INTO "entries" VALUES(2,1,'ok',1171.2640625,9.73111169056222138386e+02,1.40976647656249815549e+03,0.9255859,'few-calls noisy',NULL,0);
INSERT INTO "entries" VALUES(3,3,'ok',1111.315625,7.3275651475719735116e+02,1.68544720312499907771e+03,9.25199205999999940708e-01,'few-calls noisy',NULL,NULL);
INSERT INTO "entries" VALUES(3,4,'ok',719.265625,6.04470192205263060717e+02,855.861953125,9.25199205999999940708e-01,'few-calls noisy',NULL,NULL);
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
INSERT INTO "series" VALUES(1,'test-cpu','abs/8/f32/cpu','eigen','abs','f32','cpu','forward','[]','2027-01-02T10:27:04Z');
INSERT INTO "series" VALUES(2,'test-cpu','neg/8/f32/cpu','eigen','neg','f32','cpu','forward','[]','2027-01-02T10:27:03Z');
INSERT INTO "series" VALUES(3,'test-cpu','relu/8/f32/cpu','eigen','relu','f32','cpu','forward','[]','2027-01-02T10:27:04Z');
INSERT INTO "series" VALUES(4,'test-cpu','relu/8/f32/cpu','mine','relu','f32','cpu','forward','[]','2027-01-02T10:27:04Z');
CREATE TABLE sweeps (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  machine TEXT NOT NULL,
  started TEXT NOT NULL,
  label TEXT NOT NULL,
  context TEXT NOT NULL
);
INSERT INTO "sweeps" VALUES(1,'test-cpu','2027-01-02T10:27:03Z','first','{"machine":"test-cpu","started":"2027-01-02T10:27:03Z","opbench":"0.1.0","cpu":{"architecture":"x86_64","boost":false,"clock_source":"tsc","governor":null,"instruction_sets":"fma sse4_2 avx f16c avx2","kernel":"7.3.0-fc-v793","l1_bytes":32768,"l2_bytes":524288,"last_level_bytes":33554432,"model":"AMD EPYC","model_numbers":"25-1","smt":false,"usable_cpus":2,"virtual":true},"gpu":{},"build":{"compiler":"GNU 12.2.0","flags":"Quick: ","glibc":"2.36","libraries":"yaml-cpp 0.7.0, nlohmann-json 3.11.2, fmt 9.1.0","ops_hash":"612fe77fc87a3dab"},"backends":{"eigen":{"compiler":"12.2.0","hash":"44ac417d64e377a4","version":""}},"settings":{"budget_s":null,"iterations":2,"memory_limit_bytes":null,"min_time_s":0.005,"ordinal":0,"precision":0.01,"profile":false,"rounds":2,"seed":1,"spread_s":0.0,"timeout_s":60.0,"warmup":null}}');
INSERT INTO "sweeps" VALUES(2,'test-cpu','2027-01-02T10:27:04Z','second','{"machine":"test-cpu","started":"2027-01-02T10:27:04Z","opbench":"0.1.0","cpu":{"architecture":"x86_64","boost":false,"clock_source":"tsc","governor":null,"instruction_sets":"fma sse4_2 avx f16c avx2","kernel":"7.3.0-fc-v793","l1_bytes":32768,"l2_bytes":524288,"last_level_bytes":33554432,"model":"AMD EPYC","model_numbers":"25-1","smt":false,"usable_cpus":2,"virtual":true},"gpu":{},"build":{"compiler":"GNU 12.2.0","flags":"Quick: ","glibc":"2.36","libraries":"yaml-cpp 0.7.0, nlohmann-json 3.11.2, fmt 9.1.0","ops_hash":"612fe77fc87a3dab"},"backends":{"eigen":{"compiler":"12.2.0","hash":"44ac417d64e377a4","version":""}},"settings":{"budget_s":null,"iterations":2,"memory_limit_bytes":null,"min_time_s":0.005,"ordinal":0,"precision":0.01,"profile":false,"rounds":2,"seed":1,"spread_s":0.0,"timeout_s":60.0,"warmup":null},"baseline":{"name":"baseline.json","started":"2027-01-02T10:27:03Z","max_slowdown":100.0,"shifts":[{"backend":"eigen","cases":1,"median":1.0347726937035058,"pace":1.0003841653528893,"removed":1.0003841653528893}],"differences":[]}}');
INSERT INTO "sweeps" VALUES(3,'test-cpu','2027-01-02T10:27:04Z','third','{"machine":"test-cpu","started":"2027-01-02T10:27:04Z","opbench":"0.1.0","cpu":{"architecture":"x86_64","boost":false,"clock_source":"tsc","governor":null,"instruction_sets":"fma sse4_2 avx f16c avx2","kernel":"7.3.0-fc-v793","l1_bytes":32768,"l2_bytes":524288,"last_level_bytes":33554432,"model":"AMD EPYC","model_numbers":"25-1","smt":false,"usable_cpus":2,"virtual":true},"gpu":{},"build":{"compiler":"GNU 12.2.0","flags":"Quick: ","glibc":"2.36","libraries":"yaml-cpp 0.7.0, nlohmann-json 3.11.2, fmt 9.1.0","ops_hash":"612fe77fc87a3dab"},"backends":{"eigen":{"compiler":"12.2.0","hash":"44ac417d64e377a4","version":""},"mine":{"compiler":"12.2.0","hash":"3fb4c6644b6bb9ab","plugin":"/plugins/relu.so","version":""}},"settings":{"budget_s":null,"iterations":2,"max_slowdown":100.0,"memory_limit_bytes":null,"min_time_s":0.005,"narrowed":true,"ordinal":0,"precision":0.01,"profile":false,"rounds":2,"seed":1,"shard":"1/2","shard_backends":"eigen,mine","shard_devices":"","shard_entries":2,"shard_max_slowdown":100.0,"shard_sweep":"802b28b722eca143","spread_s":0.0,"timeout_s":60.0,"warmup":null}}');
CREATE INDEX sweeps_by_start ON sweeps (machine, started);
CREATE INDEX acceptances_by_series ON acceptances (series);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sweeps',3);
COMMIT;
