// The stream statements, PostgreSQL's queries and expressions, and the DDL that declares tables offline.
//
// The tokens come from frontend/parse/scanner.h, as PostgreSQL's lexical rules are not regular. A literal
// here stands for that keyword in any case.
// No decision looks further ahead than a qualified name, so parsing takes linear time, and SLL is exact.
// To keep it so, a parenthesis that opens a query is told from the others before parsing: it is QueryOpen.
grammar Sql;

tokens { Identifier, QuotedIdentifier, String, BitString, Integer, Decimal, Operator, QueryOpen, Other }

// Stream statements

streamStatement: (createStream | dropStream | alterStream | refreshStream | explainStream) ';'* EOF;

createStream
  : 'create' (orReplace='or' 'replace')? 'stream' ifNotExists? qualifiedName nameList? streamClause*
    'as' open query dataClause? ')' streamClause* (discard='discard' 'history')?;

streamClause
  : 'primary' 'key' primaryKey=nameList
  | 'using' method=name
  | 'with' optionList
  | 'partition' 'by' strategy=name group
  | 'distributed' ('by' distribution=nameList | 'randomly' | 'replicated')
  | 'order' 'by' storageOrder=group
  | dataClause;

dataClause: 'with' no='no'? 'data';
optionList: '(' option (',' option)* ')';
option: label ('.' label)? ('=' value=constant)?;
constant: minus='-'? number=(Integer | Decimal) | string | label;
ifNotExists: 'if' 'not' 'exists';

dropStream
  : 'drop' 'stream' (ifExists='if' 'exists')? qualifiedName (keep='keep' 'table' | cascade='cascade' | 'restrict')*;
alterStream
  : 'alter' 'stream' qualifiedName (pause='pause' | resume='resume' | 'rename' 'to' name | 'set' optionList);
refreshStream: 'refresh' 'stream' qualifiedName (discard='discard' 'history')?;
explainStream: 'explain' 'stream' qualifiedName;

// Queries

query: withClause? queryTerm (setOperator queryTerm)* orderBy? (limitClause | offsetClause | lockingClause)*;
setOperator: kind=('union' | 'intersect' | 'except') (all='all' | 'distinct')?;
queryTerm: select | 'values' valuesRow (',' valuesRow)* | 'table' relation | subquery;
subquery: QueryOpen query ')';
valuesRow: open exprList ')';

withClause: 'with' recursive='recursive'? commonTable (',' commonTable)*;
// The caller appends the parenthesis, which ends the parser's looking ahead as that of CREATE STREAM does.
standaloneQuery: query ')' EOF;
commonTable: name nameList? 'as' ('not'? 'materialized')? subquery searchClause? cycleClause?;
searchClause: 'search' kind=name 'first' 'by' columns+=name (',' columns+=name)* 'set' sequence=name;
cycleClause
  : 'cycle' columns+=name (',' columns+=name)* 'set' mark=name ('to' marked=expr 'default' unmarked=expr)?
    'using' path=name;

select
  : 'select' ('all' | distinct='distinct' ('on' open distinctOn=exprList ')')?)?
    (selectItem (',' selectItem)*)?
    ('from' fromItem (',' fromItem)*)?
    ('where' where=expr)?
    (groupKeyword='group' 'by' ('all' | groupDistinct='distinct')? groupItem (',' groupItem)*)?
    (havingKeyword='having' having=expr)?
    ('window' namedWindow (',' namedWindow)*)?;

selectItem: '*' | expr ('as' label | bareLabel)?;

// ROLLUP (...) and CUBE (...) read as calls.
groupItem: '(' ')' | 'grouping' 'sets' open groupItem (',' groupItem)* ')' | expr;

orderBy: 'order' 'by' sortItem (',' sortItem)*;
sortItem: expr ('asc' | desc='desc' | 'using' (comparison | otherOperator))? ('nulls' nulls=('first' | 'last'))?;

limitClause
  : 'limit' ('all' | expr)
  | fetch='fetch' ('first' | 'next') primary? ('row' | 'rows') ('only' | ties='with' 'ties');
offsetClause: 'offset' expr ('row' | 'rows')?;
lockingClause: 'for' (('no' 'key')? 'update' | 'key'? 'share') ('of' name (',' name)*)? ('nowait' | 'skip' 'locked')?;

fromItem: fromPrimary join*;

join
  : cross='cross' 'join' fromPrimary
  | natural='natural' joinKind? 'join' fromPrimary
  | joinKind? 'join' fromItem ('on' expr | 'using' nameList ('as' name)?);
joinKind: 'inner' | ('left' | 'right' | 'full') 'outer'?;

fromPrimary
  : relation alias? (sample='tablesample' name group ('repeatable' group)?)?
  | lateral='lateral'? subquery alias?
  | 'lateral'? (call | 'rows' 'from' '(' tableFunction (',' tableFunction)* ')') ('with' ordinality='ordinality')?
    (alias | ('as' recordAlias=name? | recordAlias=name) recordColumns)?
  | '(' fromItem ')' alias?;

// `streaming t` is a streamed table, and never the table `streaming` with an alias.
relation: streaming='streaming' changes=('all' | 'insert' | 'update' | 'delete')? tableName | tableName;
tableName: qualifiedName '*'? | only='only' (qualifiedName | '(' qualifiedName ')');
alias: 'as'? name nameList?;
tableFunction: call ('as' recordColumns)?;
recordColumns: '(' recordColumn (',' recordColumn)* ')';
recordColumn: name typeName ('collate' qualifiedName)?;

namedWindow: name 'as' window;
window: '(' name? ('partition' 'by' exprList)? orderBy? frame? ')';
frame
  : unit=('rows' | 'range' | 'groups') ('between' frameBound 'and' frameBound | frameBound)
    ('exclude' (exclusion='current' 'row' | exclusion='group' | exclusion='ties' | 'no' 'others'))?;
frameBound: 'current' 'row' | ('unbounded' | expr) side=('preceding' | 'following');

// Expressions, from the highest precedence to the lowest

standaloneExpr: expr EOF;

expr
  : primary                                                               # primaryExpr
  | expr '::' typeName                                                    # castExpr
  | op=('+' | '-') expr                                                   # operatorExpr
  | expr 'collate' qualifiedName                                          # collateExpr
  | expr 'at' 'time' 'zone' expr                                          # zoneExpr
  | expr 'at' 'local'                                                     # zoneExpr
  | expr op='^' expr                                                      # operatorExpr
  | expr op=('*' | '/' | '%') expr                                        # operatorExpr
  | expr op=('+' | '-') expr                                              # operatorExpr
  | otherOperator expr                                                    # operatorExpr
  | expr otherOperator expr                                               # operatorExpr
  | expr otherOperator quantified                                         # quantifiedExpr
  | expr 'escape' expr                                                    # escapeExpr
  | expr negated='not'? (op='like' | op='ilike' | op='similar' 'to') expr # likeExpr
  | expr negated='not'? like=('like' | 'ilike') quantified                # quantifiedExpr
  | expr negated='not'? 'between' (symmetric='symmetric' | 'asymmetric')? operand 'and' expr # betweenExpr
  | expr negated='not'? op='in' (subquery | '(' exprList ')')             # inExpr
  | expr op='overlaps' expr                                               # overlapsExpr
  | expr comparison expr                                                  # operatorExpr
  | expr comparison quantified                                            # quantifiedExpr
  | expr 'is' negated='not'? 'distinct' 'from' expr                       # distinctExpr
  | expr ('is' negated='not'? test=('null' | 'true' | 'false' | 'unknown') | 'isnull' | negated='notnull') # isExpr
  | expr 'is' negated='not'? normalForm? 'normalized'                     # normalizedExpr
  | 'not' expr                                                            # notExpr
  | expr op='and' expr                                                    # logicalExpr
  | expr op='or' expr                                                     # logicalExpr;

// What may stand before the AND of BETWEEN, and the IN of POSITION.
operand
  : primary
  | operand '::' typeName
  | op=('+' | '-') operand
  | operand op='^' operand
  | operand op=('*' | '/' | '%') operand
  | operand op=('+' | '-') operand
  | otherOperator operand
  | operand otherOperator operand
  | operand comparison operand;

comparison: '<' | '>' | '=' | '<=' | '>=' | '<>' | '!=';
otherOperator: Operator | 'operator' '(' (name '.')? (Operator | '+' | '-' | '*' | '/' | '%' | '^' | comparison) ')';
quantified: ('any' | 'some' | all='all') (subquery | '(' expr ')');
normalForm: 'nfc' | 'nfd' | 'nfkc' | 'nfkd';
exprList: expr (',' expr)*;

primary
  : (Integer | Decimal | BitString | 'true' | 'false' | 'null' | string)  # literal
  | (keywordType | callName) string                                       # typedLiteral
  | 'interval' (precision string | string intervalFields?)                # intervalLiteral
  | call (string | withinGroup? filter? ('over' (name | window))?)        # callPrimary
  | name indirection*                                                     # column
  | '$' Integer indirection*                                              # parameterReference
  | '(' exprList ')' indirection*                                         # parenthesized
  | subquery indirection*                                                 # scalarSubquery
  | 'exists' subquery                                                     # exists
  | 'array' (subquery | arrayList)                                        # array
  | 'row' open exprList? ')'                                              # row
  | 'case' input=expr? whenClause+ ('else' otherwise=expr)? 'end'         # caseOf
  | 'cast' open expr 'as' typeName ')'                                    # cast
  | ('coalesce' | 'nullif' | 'greatest' | 'least' | 'grouping') open exprList ')' # specialCall
  | 'extract' open (label | string) 'from' expr ')'                       # extract
  | 'position' open operand 'in' operand ')'                              # position
  | ('substring' | 'overlay') open expr (',' exprList | keywordArgument*) ')' # keywordCall
  | 'trim' open side=('both' | 'leading' | 'trailing')? (exprList ('from' source=exprList)? | 'from' exprList) ')' # trim
  | 'normalize' open expr (',' normalForm)? ')'                           # normalize
  | 'collation' 'for' open expr ')'                                       # collationFor
  | ('current_time' | 'current_timestamp' | 'localtime' | 'localtimestamp') precision? # sessionValue
  | ('current_date' | 'current_role' | 'current_user' | 'session_user' | 'user' | 'current_catalog'
     | 'current_schema')                                                  # sessionValue;

call
  : callName open (star='*' | ('all' | distinct='distinct')? argument (',' argument)* orderBy?)? ')';
argument: variadic='variadic'? (functionName ('=>' | ':='))? expr;
withinGroup: 'within' 'group' '(' orderBy ')';
filter: 'filter' '(' 'where' expr ')';
keywordArgument: ('from' | 'for' | 'similar' | 'placing') expr;
whenClause: 'when' expr 'then' expr;
arrayList: '[' (exprList | arrayList (',' arrayList)*)? ']';
indirection: '.' (label | '*') | '[' (lower=expr (colon=':' upper=expr?)? | colon=':' upper=expr?) ']';
string: String;
open: '(' | QueryOpen;

// Types

typeName
  : (keywordType | interval='interval' (precision | intervalFields)? | callName modifiers?)
    (array='array' ('[' Integer ']')? | (array='[' Integer? ']')*);

keywordType
  : ('int' | 'integer' | 'smallint' | 'bigint' | 'real' | 'boolean' | 'double' 'precision')
  | ('float' | 'decimal' | 'dec' | 'numeric' | 'varchar') modifiers?
  | ('bit' | 'nchar' | 'national'? ('character' | 'char')) varying='varying'? modifiers?
  | ('timestamp' | 'time') modifiers? ((zoned='with' | 'without') 'time' 'zone')?;

modifiers: '(' constant (',' constant)* ')';
precision: '(' Integer ')';
intervalFields: intervalField ('to' intervalField)?;
intervalField: 'year' | 'month' | 'day' | 'hour' | 'minute' | 'second' precision?;

// Declarations. What cannot matter to a query is filler.

declaration
  : (createTable | alterTable | createType | createDomain | createView | createFunction | createCollation) EOF;

createTable
  : 'create' persistence* foreign='foreign'? 'table' ifNotExists? qualifiedName
    ( 'partition' 'of' partitionOf=qualifiedName ('(' constraintsOnly (',' constraintsOnly)* ')')?
      (('for' | 'default') tail*)?
    | 'of' ofType=qualifiedName tail*
    | '(' (tableElement (',' tableElement)*)? ')' (inherits tail* | tail*) );
inherits: 'inherits' '(' qualifiedName (',' qualifiedName)* ')';

persistence: 'global' | 'local' | 'temp' | 'temporary' | 'unlogged';
tableElement: tableConstraint | like='like' qualifiedName (including='including' name | 'excluding' name)* | columnDefinition;
constraintsOnly: tableConstraint | name 'with'? columnConstraint*;
columnDefinition: name typeName columnConstraint*;

tableConstraint
  : ('constraint' name)?
    ( 'primary' 'key' nameList
    | 'unique' | 'check' | 'foreign' | 'not' 'null' | 'exclude' ('using' name)? group )
    (filler | constraintWord)*;

columnConstraint
  : 'collate' qualifiedName
  | (primaryKey='primary' 'key' | 'not' (notNull='null' | 'deferrable') | constraintWord) filler*;

constraintWord
  : 'constraint' | 'null' | 'not' | 'unique' | 'check' | 'default' | 'references' | 'generated' | 'compression'
  | 'storage' | 'encoding' | 'options';

filler
  : group
  | '[' (filler | constraintWord | ',' | 'collate')* ']'
  | ~('(' | QueryOpen | ')' | '[' | ']' | ',' | 'collate' | 'primary' | 'constraint' | 'null' | 'not' | 'unique'
      | 'check' | 'default' | 'references' | 'generated' | 'compression' | 'storage' | 'encoding' | 'options');

tail: group | ~('(' | QueryOpen | ')');
group: open tail* ')';

alterTable: 'alter' 'table' ('if' 'exists')? tableName alteration (',' alteration)*;
alteration
  : 'add' (tableConstraint | 'column'? ifNotExists? columnDefinition)
  | 'drop' 'column'? ('if' 'exists')? dropped=name ('cascade' | 'restrict')?
  | 'rename' ('column'? renamed=name)? 'to' newName=name
  | 'alter' 'column'? altered=name (('set' 'data')? 'type' typeName ('collate' collation=qualifiedName)? ('using' expr)? | (set='set' | 'drop') 'not' 'null')
  | 'attach' 'partition' attached=qualifiedName tail*
  | 'inherit' parentTable=qualifiedName
  | ~'add' (group | ~('(' | QueryOpen | ')' | ','))*;

createType
  : 'create' 'type' qualifiedName 'as'
    (isEnum='enum' '(' (string (',' string)*)? ')' | '(' (columnDefinition (',' columnDefinition)*)? ')');
createDomain: 'create' 'domain' qualifiedName 'as'? typeName columnConstraint*;
createView
  : 'create' ('or' 'replace')? (persistence | 'recursive' | materialized='materialized')* 'view' ifNotExists?
    qualifiedName nameList? ('using' name)? ('with' group)? as='as' tail*;

createFunction
  : 'create' ('or' 'replace')? 'function' qualifiedName '(' (parameter (',' parameter)*)? ')'
    'returns' (setOf='setof'? typeName | setOf='table') tail*;
parameter: direction=('in' | 'out' | 'inout' | 'variadic')? functionName? typeName (('default' | '=') expr)?;
createCollation: 'create' 'collation' ifNotExists? qualifiedName (optionList | 'from' original=qualifiedName);

// Names, by PostgreSQL's four classes of keywords

qualifiedName: name ('.' label)*;
nameList: '(' name (',' name)* ')';
// The qualified form comes first, and so wins where looking ahead cannot tell the two apart.
callName: name ('.' label)+ | functionName;

name: Identifier | QuotedIdentifier | plainKeyword | suffixKeyword | columnKeyword | 'operator' | 'char' | 'character' | 'precision';
functionName: Identifier | QuotedIdentifier | plainKeyword | suffixKeyword | functionKeyword | 'isnull' | 'notnull' | 'overlaps';
label: name | functionKeyword | reservedKeyword | clauseKeyword | 'isnull' | 'notnull' | 'overlaps';
bareLabel: Identifier | QuotedIdentifier | plainKeyword | columnKeyword | functionKeyword | reservedKeyword | 'operator';

plainKeyword
  : 'add' | 'alter' | 'at' | 'attach' | 'by' | 'cascade' | 'compression' | 'current' | 'cycle' | 'data' | 'delete'
  | 'discard' | 'distributed' | 'domain' | 'double' | 'drop' | 'encoding' | 'enum' | 'escape' | 'exclude'
  | 'excluding' | 'explain' | 'first' | 'following' | 'function' | 'generated' | 'global' | 'groups' | 'history'
  | 'if' | 'including' | 'inherit' | 'inherits' | 'insert' | 'keep' | 'key' | 'last' | 'local' | 'locked'
  | 'materialized' | 'next' | 'nfc' | 'nfd' | 'nfkc' | 'nfkd' | 'no' | 'normalized' | 'nowait' | 'nulls' | 'of'
  | 'options' | 'ordinality' | 'others' | 'partition' | 'pause' | 'preceding' | 'randomly' | 'range' | 'recursive'
  | 'refresh' | 'rename' | 'repeatable' | 'replace' | 'replicated' | 'restrict' | 'resume' | 'returns' | 'rows'
  | 'search' | 'set' | 'sets' | 'share' | 'skip' | 'storage' | 'stream' | 'streaming' | 'temp' | 'temporary' | 'ties'
  | 'type' | 'unbounded' | 'unknown' | 'unlogged' | 'update' | 'view' | 'zone';

// Not reserved, but a label only after AS.
suffixKeyword
  : 'day' | 'filter' | 'hour' | 'minute' | 'month' | 'over' | 'second' | 'varying' | 'within' | 'without' | 'year';

columnKeyword
  : 'between' | 'bigint' | 'bit' | 'boolean' | 'coalesce' | 'dec' | 'decimal' | 'exists' | 'extract' | 'float'
  | 'greatest' | 'grouping' | 'inout' | 'int' | 'integer' | 'interval' | 'least' | 'national' | 'nchar' | 'normalize'
  | 'nullif' | 'numeric' | 'out' | 'overlay' | 'position' | 'real' | 'row' | 'setof' | 'smallint' | 'substring'
  | 'time' | 'timestamp' | 'trim' | 'values' | 'varchar';

functionKeyword
  : 'authorization' | 'binary' | 'collation' | 'concurrently' | 'cross' | 'current_schema' | 'freeze' | 'full' | 'ilike'
  | 'inner' | 'is' | 'join' | 'left' | 'like' | 'natural' | 'outer' | 'right' | 'similar' | 'tablesample' | 'verbose';

reservedKeyword
  : 'all' | 'analyse' | 'analyze' | 'and' | 'any' | 'asc' | 'asymmetric' | 'both' | 'case' | 'cast' | 'check' | 'collate'
  | 'column' | 'constraint' | 'current_catalog' | 'current_date' | 'current_role' | 'current_time'
  | 'current_timestamp' | 'current_user' | 'default' | 'deferrable' | 'desc' | 'distinct' | 'do' | 'else' | 'end'
  | 'false' | 'foreign' | 'in' | 'initially' | 'lateral' | 'leading' | 'localtime' | 'localtimestamp' | 'not' | 'null'
  | 'only' | 'or' | 'placing' | 'primary' | 'references' | 'select' | 'session_user' | 'some' | 'symmetric' | 'table'
  | 'then' | 'trailing' | 'true' | 'unique' | 'user' | 'using' | 'variadic' | 'when';

// Reserved, and a label only after AS.
clauseKeyword
  : 'array' | 'as' | 'create' | 'except' | 'fetch' | 'for' | 'from' | 'grant' | 'group' | 'having' | 'intersect' | 'into'
  | 'limit' | 'offset' | 'on' | 'order' | 'returning' | 'to' | 'union' | 'where' | 'window' | 'with';
