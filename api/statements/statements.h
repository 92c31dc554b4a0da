#pragma once

#include "api/session/statement_scope.h"
#include "parser/statement_ast.h"

// What each kind of statement does. One that changes something leaves the commit to runStatement().

namespace osmia::engine {

void runStatement(const ast::Statement& statement, StatementScope& scope);
/// The same in a dry run too.
void runAndCommit(const ast::Statement& statement, StatementScope& scope);

/// Whether it writes, defines, alters or drops anything.
bool changesAnything(const ast::Statement& statement);

// statements.cpp
void run(const ast::QueryPtr& query, StatementScope& scope);
void run(const ast::Explain& explain, StatementScope& scope);
void run(const ast::Use& use, StatementScope& scope);
void run(const ast::Set& set, StatementScope& scope);
void run(const ast::Reset& reset, StatementScope& scope);

// insert.cpp
void run(const ast::Insert& insert, StatementScope& scope);
BoundQueries bindQueries(const ast::Insert& insert, StatementScope& scope);

// change_rows.cpp
class TableWrite;
void run(const ast::ChangeRows& change, StatementScope& scope);
/// For EXPLAIN.
BoundRelation bindRows(const ast::ChangeRows& change, StatementScope& scope);
/// The first half of INSERT ... REPLACE WHERE.
void deleteReplacedRows(const ast::Insert::Target& target, TableWrite& write, StatementScope& scope);

// load.cpp
void run(const ast::LoadData& load, StatementScope& scope);

// create.cpp
void run(const ast::CreateDatabase& create, StatementScope& scope);
void run(const ast::AlterDatabase& alter, StatementScope& scope);
void run(const ast::CreateTable& create, StatementScope& scope);
void run(const ast::CreateView& create, StatementScope& scope);

// drop.cpp
void run(const ast::DropDatabase& drop, StatementScope& scope);
void run(const ast::DropTable& drop, StatementScope& scope);

// alter.cpp
void run(const ast::AlterTable& alter, StatementScope& scope);

// declare_function.cpp
void run(const ast::CreateFunction& create, StatementScope& scope);
void run(const ast::DropFunction& drop, StatementScope& scope);
void run(const ast::AddLibrary& add, StatementScope& scope);
void run(const ast::AddResources& add, StatementScope& scope);

// variables.cpp
void run(const ast::DeclareVariables& declare, StatementScope& scope);
void run(const ast::SetVariables& set, StatementScope& scope);
void run(const ast::DropVariable& drop, StatementScope& scope);
void run(const ast::ExecuteImmediate& execute, StatementScope& scope);
/// Expressions that read no column, but may hold subqueries.
std::vector<Value> evaluate(const ast::Exprs& exprs, StatementScope& scope);

// commands.cpp
void run(const ast::Command& command, StatementScope& scope);

// dry_run.cpp
/// Binds the statement, and makes its changes to the catalog alone.
void checkStatement(const ast::Statement& statement, StatementScope& scope);

// guest_statements.cpp
void checkGuestMayRun(const ast::Statement& statement, StatementScope& scope);

// show.cpp
void run(const ast::Show& show, StatementScope& scope);

/// The optimised plan for a query's columns.
Plan optimized(const BoundRelation& rows, StatementScope& scope);

/// Outputs rows of text.
void outputText(const std::vector<std::string>& columnNames, const std::vector<std::vector<std::string>>& rows,
                StatementScope& scope);

}  // namespace osmia::engine
