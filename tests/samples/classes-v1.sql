BEGIN TRANSACTION;
CREATE TABLE answers (
        class TEXT REFERENCES classes ON DELETE CASCADE, place TEXT, kind TEXT, student INTEGER,
        lesson TEXT, question TEXT, name TEXT, answer, expected, score INTEGER, time REAL,
        PRIMARY KEY (class, place, kind, student));
INSERT INTO "answers" VALUES('VTXR5Z','lessons.many-lines.1','vote',1,'Many lines separate the data','Draw a line',NULL,'Infinitely many','Infinitely many',1,1.79838039848782444002e+09);
INSERT INTO "answers" VALUES('VTXR5Z','lessons.many-lines.1','line',1,'Many lines separate the data','Draw a line',NULL,-18,NULL,NULL,1.79838039848811435698e+09);
INSERT INTO "answers" VALUES('VTXR5Z','homework.own','000',1,'My lesson','Your own points','Student A',0.402,NULL,NULL,1.79838039867581081388e+09);
CREATE TABLE classes (code TEXT PRIMARY KEY, state TEXT, begun REAL, used REAL);
INSERT INTO "classes" VALUES('VTXR5Z','{"place":{"lesson":"many-lines","step":"1"},"lobby":false,"phases":{"lessons.many-lines.1":1},"edited":"","sent":"","homeworks":{"own":{"name":"own","title":"My lesson","questions":[{"title":"Your own points","text":"What is the best margin at p = 1.1?","answer":"best 1","tolerance":0.01,"scene":"{\"version\":2,\"data\":{\"kind\":\"plane\",\"version\":1,\"n\":12,\"margin\":0.5,\"shape\":\"clouds\",\"seed\":0},\"intercept\":false,\"runs\":[{\"p\":1.1,\"beta\":null,\"method\":\"md\",\"step_size\":0.01},{\"p\":2.0,\"beta\":null,\"method\":\"md\",\"step_size\":0.14},{\"p\":10.0,\"beta\":null,\"method\":\"md\",\"step_size\":0.000015}],\"loss\":\"exponential\",\"step_size\":null,\"decay\":1.0,\"warm_start\":false,\"steps\":10000,\"log10_horizon\":\"Infinity\",\"start\":{\"weights\":[],\"seed\":null,\"scale\":1.0},\"regularization_path\":false}"}]}},"due":"own"}',1.79838039847880053513e+09,1.79838039848915791515e+09);
CREATE TABLE students (
        class TEXT REFERENCES classes ON DELETE CASCADE, digest TEXT, student INTEGER,
        PRIMARY KEY (class, digest));
INSERT INTO "students" VALUES('VTXR5Z','9f9f5111f7b27a781f1f1ddde5ebc2dd2b796bfc7365c9c28b548e564176929f',1);
COMMIT;
PRAGMA user_version = 1;
